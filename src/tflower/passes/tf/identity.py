"""Removing ops that compute nothing at inference."""

from tflower.dialects import tf
from tflower.ir import Operation, TensorType, Value
from tflower.ir.types import BOOL
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tf.DIALECT)
rules = RuleSet(tf.DIALECT)


@canonical(tf.EnsureShape)
def drop_proven_shape_check(x: Value, shape: TensorType) -> Replacement:
    if shape.shape is None:
        return x
    pairs = zip(shape.shape, x.shape or (), strict=False)
    return x if x.shape is not None and all(n is None or n == size for n, size in pairs) else None


@canonical(tf.Assert, opaque=True)
def drop_proven_assertion(condition: Value) -> Replacement:
    known = condition.constant
    return [] if known is not None and known.element is BOOL and known.splat() else None


@rules(
    tf.Identity,
    tf.DeepCopy,
    tf.Snapshot,
    tf.StopGradient,
    tf.PreventGradient,
    tf.CheckNumerics,
    tf.PlaceholderWithDefault,
    tf.EnsureShape,
    opaque=True,
)
def drop_identity(op: Operation, x: Value) -> Replacement:
    """One that reads a reference is no identity."""
    return x if x.element is op.result.element else None


@rules(tf.IdentityN)
def drop_identities(values: list[Value]) -> Replacement:
    return values


@rules(tf.Assert, opaque=True)
def drop_assertion() -> Replacement:
    """No back end can raise an error, and a passing assertion changes no value."""
    return []
