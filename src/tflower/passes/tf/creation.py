"""Simplifying ranges, and removing the dropout that TF1 graphs leave in at inference."""

from tflower.dialects import tf
from tflower.ir import Const, Dense, Operation, Val, Value, dense
from tflower.passes.tf.elementwise import is_splat_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_NOISE = tf.RandomUniform(Val.dims)


@rules(tf.Floor(tf.AddV2(_NOISE, Const.keep_rate)))
def keep_all_by_floor(op: Operation, dims: Value, keep_rate: Dense) -> Replacement:
    """TensorFlow draws from [1, 2) and subtracts 1, so adding 1 never rounds up to 2."""
    if keep_rate.shape or not is_splat_of(keep_rate, 1):
        return None
    return tf.Fill(dims, dense(1, op.result.element))


@rules(tf.GreaterEqual(_NOISE, Const.drop_rate))
def keep_all_by_comparison(dims: Value, drop_rate: Dense) -> Replacement:
    return None if drop_rate.shape or not is_splat_of(drop_rate, 0) else tf.Fill(dims, dense(True))


@rules(tf.Range(Val.first, tf.AddV2(Val.first, Val.count), Const.step))
def count_from_zero(first: Value, count: Value, step: Dense) -> Replacement:
    """Then the length does not depend on where the range starts."""
    if not first.element.is_integer or first.constant is not None:
        return None
    return tf.Range(dense(0, first.element), count, step) + first
