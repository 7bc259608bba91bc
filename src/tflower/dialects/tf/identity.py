"""Ops that pass their inputs on, or that only order or check."""

from collections.abc import Sequence
from typing import Any

from tflower.dialects.tf.dialect import declare
from tflower.ir import Array, Effect, Inferred, Semantics, TensorType, Value
from tflower.ir.attributes import Derived
from tflower.ir.graph import shape_of_type
from tflower.ir.types import UNTYPED
from tflower.kernels.checks import equal_shape, require
from tflower.kernels.elementwise import infer_like_input

_IDENTITY = Semantics(infer_like_input, lambda x, **_: x, size_operands=slice(1))


def _infer_ensure_shape(x: Value, shape: TensorType) -> Inferred:
    return x.element, equal_shape([x.shape, shape_of_type(shape)])


def _result_shape(results: Sequence[Value]) -> TensorType | None:
    return TensorType(UNTYPED, results[0].written_type.shape) if results else None


def _assert(condition: Array, *_: Array, **__: Any) -> list[Array]:
    require(condition.all(), "the assertion failed")
    return []


Identity = declare("Identity", "x", _IDENTITY)
DeepCopy = declare("DeepCopy", "x", _IDENTITY)
Snapshot = declare("Snapshot", "x", _IDENTITY)
StopGradient = declare("StopGradient", "x", _IDENTITY)
PreventGradient = declare("PreventGradient", "x", _IDENTITY, message="")
# Its report counts as a write, so that it is neither folded nor removed as unused.
CheckNumerics = declare("CheckNumerics", "x", _IDENTITY._replace(effects=Effect.WRITES), message="")
PlaceholderWithDefault = declare(
    "PlaceholderWithDefault", "x", _IDENTITY, shape=Derived(TensorType, _result_shape)
)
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


def through_identities(value: Value) -> Value:
    """The first value up a chain of `tf.Identity` and `tf.IdentityN` that neither defines."""
    while op := value.defined_by(Identity, IdentityN):
        value = op.operands[op.results.index(value)]
    return value
