"""Pooling, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.ir import Operation, Value
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)


@rules(tf.MaxPoolV2)
def use_window_attributes(op: Operation, x: Value, ksize: Value, strides: Value) -> Replacement:
    if ksize.ints() is None or strides.ints() is None:
        raise Unsupported("its window is not a constant")
    return tf.MaxPool(x, ksize=ksize.ints(), strides=strides.ints(), **op.attrs)
