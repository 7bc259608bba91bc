"""Removing ops that compute nothing at inference."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import constant_target, with_rank
from tflower.ir import Operation, TensorType, Value, dense
from tflower.ir.types import BOOL, I32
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


@rules(tf.EnsureShape)
def keep_the_ensured_rank(op: Operation, x: Value) -> Replacement:
    """The ops that follow may need it, so a reshape states it."""
    shape = op.result.shape
    if x.shape is not None or shape is None:
        return None
    target = constant_target(shape)
    return with_rank(x, len(shape)) if target is None else tf.Reshape(x, dense(target, I32))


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
