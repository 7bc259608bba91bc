"""Lowering constants, and ops that make a tensor from a few numbers."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import clamped_to_i32
from tflower.ir import Dense, Value
from tflower.ir.types import I32
from tflower.passes.tf_to_tfl.direct import build_builtin, lower_directly
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


@prepare(tf.Range)
def multiply_out_float_range(start: Value, limit: Value, delta: Value) -> Replacement:
    """LiteRT adds step after step, and drifts from TensorFlow's start + i * delta."""
    if not start.element.is_float:
        return None
    count = tf.Cast(tf.Ceil((limit - start) / delta), DstT=I32)
    return start + tf.Cast(tf.Range(0, count, 1), DstT=start.element) * delta


@legalize(tf.Const)
def lower_constant(value: Dense) -> Replacement:
    return tfl.DIALECT.make_constant(value)


@legalize(tf.OneHot)
def lower_one_hot(labels: Value, depth: Value, on: Value, off: Value, axis: int) -> Replacement:
    return build_builtin(tfl.one_hot, clamped_to_i32(labels), depth, on, off, axis=axis).results


lower_directly(legalize, {tf.Fill: tfl.fill, tf.Range: tfl.range_})
