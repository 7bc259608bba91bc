"""Ops that draw random numbers."""

from typing import Any

from tflower.dialects.tfl.data_op import giving
from tflower.dialects.tfl.dialect import BuiltinOp
from tflower.ir import UNKNOWN, ElementType, Inferred, Value
from tflower.ir.attributes import TypedInt, result_element
from tflower.ir.types import F32, I32, I64
from tflower.kernels import distributions
from tflower.kernels.checks import as_shape, indices, shape_operand
from tflower.kernels.philox import BLOCK_WORDS
from tflower.kernels.random import Distribution, draw_categories, drawing, filling

_SEEDS = {"seed": TypedInt(0, I64), "seed2": TypedInt(0, I64)}


def _distribution(name: str, distribution: Distribution) -> BuiltinOp:
    """Unlike TensorFlow's, the next call goes on with the very next block."""
    draw = filling(distribution, 1 / BLOCK_WORDS)
    semantics = drawing(lambda shape, **_: (F32, shape_operand(shape)), draw, loose_shape=True)
    return BuiltinOp(name, "shape", semantics, "i32", attributes=_SEEDS, options="Random")


def _infer_multinomial(logits: Value, count: Value, out_type: ElementType, **_: Any) -> Inferred:
    if logits.rank not in (2, None):
        return out_type, None
    batch = logits.shape[0] if logits.shape else UNKNOWN
    return out_type, as_shape((batch, *indices(count, 1)))


random_uniform = _distribution("random_uniform", distributions.uniform)
random_standard_normal = _distribution("random_standard_normal", distributions.normal)
multinomial = BuiltinOp(
    "multinomial",
    "logits num_samples",
    drawing(_infer_multinomial, draw_categories, loose_shape=True),
    "f32",
    attributes={**_SEEDS, "out_type": result_element(I64)},
    options="Random",
    i32="num_samples",
    rejects=giving(I32, I64),
)
