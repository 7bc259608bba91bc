"""Lowering ops that find elements. A result that is as long as what they find is refused later."""

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, ranked_shape, reshape_to, sizes_of, vector_of
from tflower.ir import ElementType, Operation, Value, dense
from tflower.ir.types import BOOL, I32, I64
from tflower.passes.tf.positions import clipped, count_up_to
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.Where)
def sort_true_before_false(op: Operation, condition: Value) -> Replacement:
    sizes, known = sizes_of(condition), ranked_shape(op.result)[0]
    flags = tf.Cast(tf.Cast(reshape_to(condition, [multiply(sizes)]), DstT=BOOL), DstT=I32)
    count = known if isinstance(known, int) else tf.Sum(flags, 0)
    places = tf.ExpandDims(tf.TopKV2.build([flags, count]).results[1], 1)
    strides = vector_of([multiply(sizes[axis + 1 :]) for axis in range(len(sizes))])
    return tf.Cast(tf.FloorMod(tf.FloorDiv(places, strides), vector_of(sizes)), DstT=I64)


def _first_equals(x: Value) -> Value:
    """For each element of a vector, where its value first appears. NaN equals nothing."""
    (count,) = sizes_of(x)
    own, is_number = count_up_to(count), tf.Equal(x, x)
    keys = tf.SelectV2(is_number, x, dense(-np.inf, x.element)) if x.element.is_float else x
    falling, order = tf.TopKV2.build([keys, count]).results
    changes = tf.NotEqual(falling, tf.GatherV2(falling, clipped(own - 1, count), 0))
    runs = tf.UnsortedSegmentSum(tf.Cumsum(tf.Cast(changes, DstT=I32), 0), order, count)
    firsts = tf.UnsortedSegmentMin(own, tf.SelectV2(is_number, runs, -1), count)
    return tf.SelectV2(is_number, tf.GatherV2(firsts, runs, 0), own)


@legalize(tf.Unique)
def number_first_appearances(x: Value, out_idx: ElementType) -> Replacement:
    firsts = _first_equals(tf.Cast(x, DstT=I32) if x.element is BOOL else x)
    is_first = tf.Equal(firsts, count_up_to(sizes_of(x)[0]))
    numbers = tf.Cumsum(tf.Cast(is_first, DstT=out_idx), 0, exclusive=True)
    return [tf.GatherNd(x, tf.Where(is_first)), tf.GatherV2(numbers, firsts, 0)]
