"""Ops that make tensors, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.ir import ElementType, Operation, Value, dense
from tflower.ir.types import I32, STRING
from tflower.kernels.creation import zero_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.ZerosLike, tf.OnesLike)
def fill_like(op: Operation, x: Value) -> Replacement:
    if x.element is STRING and op.definition is tf.ZerosLike:
        return tf.Fill(tf.Shape(x), dense(b"", STRING))
    if not x.element.is_number:
        return None
    return tf.Fill(tf.Shape(x), dense(op.definition is tf.OnesLike, x.element))


@rules(tf.Empty)
def fill_with_zeros(shape: Value, dtype: ElementType) -> Replacement:
    return tf.Fill(shape, dense(zero_of(dtype.dtype), dtype))


@rules(tf.LinSpace)
def count_even_steps(start: Value, stop: Value, count: Value) -> Replacement:
    """The last number is `stop` itself, unless it is the first too."""
    length = tf.Cast(count, DstT=I32)
    places, gaps = tf.Range(0, length, 1), tf.Maximum(length - 1, 1)
    step = (stop - start) / tf.Cast(gaps, DstT=start.element)
    numbers = start + tf.Cast(places, DstT=start.element) * step
    return tf.SelectV2(tf.Equal(places, gaps), stop, numbers)
