"""Ops about joining, in simpler `tf` ops."""

from itertools import accumulate

from tflower.dialects import tf
from tflower.dialects.tf.sizes import sizes_of
from tflower.ir import Value
from tflower.ir.types import I32
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.ConcatOffset)
def add_up_joined_sizes(axis: Value, shapes: list[Value]) -> Replacement:
    (rank,) = sizes_of(shapes[0])
    is_joined = tf.Equal(tf.Range(0, rank, 1), tf.FloorMod(tf.Cast(axis, DstT=I32), rank))
    mask = tf.Cast(is_joined, DstT=shapes[0].element)
    return [tf.ZerosLike(mask), *(total * mask for total in accumulate(shapes[:-1]))]
