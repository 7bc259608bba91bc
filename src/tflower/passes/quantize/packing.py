"""Weights in fewer bits."""

from typing import NamedTuple

from tflower.dialects import tfl
from tflower.dialects.tfl import quantization
from tflower.ir import Array, Dense, TensorType, Value
from tflower.ir.attributes import Dictionary
from tflower.ir.types import F16, foreign_type
from tflower.passes.quantize.grids import BLOCK
from tflower.passes.quantize.parameters import stored_constant, symmetric

_BY_BLOCKS = foreign_type("!quant.any<i4:f32>")


class Packed(NamedTuple):
    """`scales` is as in a `Grid` whose rows lie along `axis`, and of f16 if they are for blocks.
    Elements of f16 have none. A layer's input must be multiplied by the `factors`.
    """

    elements: Dense
    scales: Dense | None = None
    axis: int = 0
    factors: Array | None = None

    @property
    def has_blocks(self) -> bool:
        return self.scales is not None and self.scales.element is F16

    @property
    def has_channels(self) -> bool:
        return self.scales is not None and self.scales.shape[0] > 1

    def constant(self) -> Value:
        if self.scales is None:
            return tfl.DIALECT.make_constant(self.elements)
        if not self.has_blocks:
            element = symmetric(self.elements.element, self.scales.array().ravel(), self.axis)
            return stored_constant(self.elements, element)
        blocks = {"scales": self.scales, "block_size": BLOCK, "block_shape": ()}
        return quantization.pseudo_blockwise_qconst(
            qtype=TensorType(_BY_BLOCKS, self.elements.shape),
            value=self.elements,
            blocks=Dictionary(blocks),
        )
