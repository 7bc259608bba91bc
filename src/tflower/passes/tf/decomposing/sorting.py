"""Ops that rank elements, in simpler `tf` ops."""

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import as_value, clamped_to_i32, sizes_of, vector_of
from tflower.ir import Value
from tflower.ir.types import I32
from tflower.passes.tf.positions import clipped
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.TopK)
def pass_k_as_operand(x: Value, k: int) -> Replacement:
    return tf.TopKV2.build([x, np.array(k, np.int64)]).results


@rules(tf.NthElement)
def pick_from_the_top(x: Value, n: Value, reverse: bool) -> Replacement:
    """Unless `n` is constant, all is sorted, so that no shape depends on it."""
    *_, length = sizes = sizes_of(x)
    place = n if reverse else as_value(length) - 1 - n
    count = length if n.constant is None else place + 1
    return tf.GatherV2(tf.TopKV2(x, count), place, len(sizes) - 1)


@rules(tf.InTopK)
def pass_rank_as_operand(predictions: Value, targets: Value, k: int) -> Replacement:
    return tf.InTopKV2(predictions, targets, np.array(k, np.int64))


@rules(tf.InTopKV2)
def count_better_classes(predictions: Value, targets: Value, k: Value) -> Replacement:
    rows, classes = sizes_of(predictions)
    if classes == 0:
        return tf.Fill(vector_of([rows]), np.array(False))
    wanted = clamped_to_i32(targets)
    nearest = clipped(wanted, classes)
    own = tf.GatherV2(predictions, tf.ExpandDims(nearest, 1), 1, batch_dims=1)
    better = tf.Sum(tf.Cast(tf.Greater(predictions, own), DstT=I32), 1)
    is_valid = tf.LogicalAnd(tf.Equal(wanted, nearest), tf.All(tf.IsFinite(predictions), 1))
    return tf.LogicalAnd(is_valid, tf.Less(better, clamped_to_i32(k)))
