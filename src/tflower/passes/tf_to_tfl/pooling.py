"""Lowering pooling."""

import math

from tflower.dialects import tf, tfl
from tflower.ir import Operation, Value, dense
from tflower.passes.tf.windows import run_in_nhwc, window_for
from tflower.passes.tf_to_tfl.layout import explicit_borders, stride_attributes
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

prepare(tf.AvgPool, tf.MaxPool)(run_in_nhwc)


@prepare(tf.MaxPool)
def pad_before_pooling(op: Operation, x: Value) -> Replacement:
    borders = explicit_borders(window_for(op))
    if borders is None or not x.element.is_float:
        return None
    padded = tf.PadV2(x, borders, dense(-math.inf, x.element))
    return op.rebuild(padded, padding="VALID", explicit_paddings=())


@legalize(tf.AvgPool, tf.MaxPool)
def lower_pool(op: Operation, x: Value, ksize: tuple[int, ...]) -> Replacement:
    window = window_for(op)
    if explicit_borders(window):
        return None
    pool = tfl.max_pool_2d if op.definition is tf.MaxPool else tfl.average_pool_2d
    return pool(x, filter_height=ksize[1], filter_width=ksize[2], **stride_attributes(window))
