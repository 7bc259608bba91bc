"""Ops that pass their inputs on, or that only order or check."""

from typing import Any

from tflower.dialects.tf.dialect import declare
from tflower.ir import Array, Effect, Inferred, Semantics, TensorType, Value
from tflower.ir.graph import shape_of_type
from tflower.kernels.checks import equal_shape, require
from tflower.kernels.elementwise import infer_like_input

_IDENTITY = Semantics(infer_like_input, lambda x, **_: x, size_operands=slice(1))


def _infer_ensure_shape(x: Value, shape: TensorType) -> Inferred:
    return x.element, equal_shape([x.shape, shape_of_type(shape)])


def _assert(condition: Array, *_: Array, **__: Any) -> list[Array]:
    require(condition.all(), "the assertion failed")
    return []


Identity = declare("Identity", "x", _IDENTITY)
Snapshot = declare("Snapshot", "x", _IDENTITY)
StopGradient = declare("StopGradient", "x", _IDENTITY)
PreventGradient = declare("PreventGradient", "x", _IDENTITY, message="")
CheckNumerics = declare("CheckNumerics", "x", _IDENTITY, message="")
PlaceholderWithDefault = declare("PlaceholderWithDefault", "x", _IDENTITY, shape=TensorType)
EnsureShape = declare(
    "EnsureShape", "x", _IDENTITY._replace(infer=_infer_ensure_shape), shape=TensorType
)
IdentityN = declare(
    "IdentityN",
    "values*",
    Semantics(lambda *values: list(map(infer_like_input, values)), lambda *values: list(values)),
)
Assert = declare(
    "Assert", "condition data*", Semantics(None, _assert, effects=Effect.MAY_FAIL), summarize=3
)
