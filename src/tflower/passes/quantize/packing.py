"""Weights in fewer bits, and the ops through which their readers get them."""

from typing import NamedTuple

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl import lookup, quantization
from tflower.ir import Array, Dense, Operation, TensorType, Value, dense
from tflower.ir.attributes import Dictionary
from tflower.ir.types import F16, I32, I64, foreign_type
from tflower.passes.quantize.grids import BLOCK
from tflower.passes.quantize.parameters import stored_constant, symmetric
from tflower.passes.tfl.rebuilding import reshape_to, sizes_of

_BY_BLOCKS = foreign_type("!quant.any<i4:f32>")


class Packed(NamedTuple):
    """`scales` is as in a `Grid` whose rows lie along `axis`. Elements of f16 have none."""

    elements: Dense
    scales: Array | None = None
    axis: int = 0

    @property
    def has_blocks(self) -> bool:
        return self.scales is not None and self.scales.dtype == F16.dtype

    @property
    def has_channels(self) -> bool:
        return self.scales is not None and len(self.scales) > 1

    def for_each_channel(self) -> "Packed":
        assert self.scales is not None
        channels = self.elements.shape[self.axis]
        return self._replace(scales=np.broadcast_to(self.scales, (channels, 1)))

    def constant(self) -> Value:
        if self.scales is None:
            return tfl.DIALECT.make_constant(self.elements)
        if not self.has_blocks:
            element = symmetric(self.elements.element, self.scales.ravel(), self.axis)
            return stored_constant(self.elements, element)
        blocks = {"scales": dense(self.scales), "block_size": BLOCK, "block_shape": ()}
        return quantization.pseudo_blockwise_qconst(
            qtype=TensorType(_BY_BLOCKS, self.elements.shape),
            value=self.elements,
            blocks=Dictionary(blocks),
        )


def looked_up(op: Operation, table: Packed) -> Value:
    """What the lookup `op` gives. Only the rows that it asks for are turned into floats."""
    positions = op.operands[1 if op.definition is tfl.gather else 0]
    if table.has_blocks:
        rows = lookup.embedding_lookup(_as_i32_vector(positions, table), table.constant())
        if positions.rank == 1:
            return rows
        return reshape_to(rows, [*sizes_of(positions), table.elements.shape[1]])

    def gathered(source: Value | Array) -> Value:
        return tfl.gather(source, positions, axis=table.axis)

    if table.scales is None or not table.has_channels:
        return tfl.dequantize(gathered(table.constant()))
    # GATHER takes one scale only. These also take a third of the room that a type's would.
    levels = table._replace(scales=np.ones((1, 1))).constant()
    shape = [-1 if axis == table.axis else 1 for axis in range(len(table.elements.shape))]
    return tfl.mul(tfl.dequantize(gathered(levels)), gathered(table.scales.reshape(shape)))


def _as_i32_vector(positions: Value, table: Packed) -> Value:
    if positions.element is I64:  # One that is out of range must not wrap into it.
        low, high = np.int64(-1), np.int64(table.elements.shape[0])
        positions = tfl.minimum(tfl.maximum(positions, np.asarray(low)), np.asarray(high))
    if positions.element is not I32:
        positions = tfl.cast(positions, element=I32)
    return positions if positions.rank == 1 else tfl.reshape(positions, np.array([-1], np.int32))
