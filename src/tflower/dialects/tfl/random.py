"""Ops that draw random numbers."""

from typing import Any

from tflower.dialects.tfl.data_op import giving
from tflower.dialects.tfl.dialect import BuiltinOp
from tflower.ir import UNKNOWN, Effect, ElementType, Inferred, Semantics, Value
from tflower.ir.attributes import TypedInt, result_element
from tflower.ir.types import F32, I32, I64
from tflower.kernels.checks import as_shape, indices, shape_operand

_SEEDS = {"seed": TypedInt(0, I64), "seed2": TypedInt(0, I64)}


def _distribution(name: str) -> BuiltinOp:
    semantics = Semantics(
        lambda shape, **_: (F32, shape_operand(shape)), effects=Effect.RANDOM, loose_shape=True
    )
    return BuiltinOp(name, "shape", semantics, "", also="i32", attributes=_SEEDS, options="Random")


def _infer_multinomial(logits: Value, count: Value, out_type: ElementType, **_: Any) -> Inferred:
    if logits.rank not in (2, None):
        return out_type, None
    batch = logits.shape[0] if logits.shape else UNKNOWN
    return out_type, as_shape((batch, *indices(count, 1)))


random_uniform = _distribution("random_uniform")
random_standard_normal = _distribution("random_standard_normal")
multinomial = BuiltinOp(
    "multinomial",
    "logits num_samples",
    Semantics(_infer_multinomial, effects=Effect.RANDOM, loose_shape=True),
    "",
    also="f32",
    attributes={**_SEEDS, "out_type": result_element(I64)},
    options="Random",
    i32="num_samples",
    rejects=giving(I32, I64),
)
