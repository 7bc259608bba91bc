"""Removing ops that compute nothing at inference."""

from tflower.dialects import tf
from tflower.ir import Value
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(
    tf.Identity,
    tf.Snapshot,
    tf.StopGradient,
    tf.PreventGradient,
    tf.CheckNumerics,
    tf.PlaceholderWithDefault,
    tf.EnsureShape,
)
def drop_identity(x: Value) -> Replacement:
    return x


@rules(tf.IdentityN)
def drop_identities(values: list[Value]) -> Replacement:
    return values


@rules(tf.Assert, opaque=True)
def drop_assertion() -> Replacement:
    """No back end can raise an error, and a passing assertion changes no value."""
    return []
