"""Slicing ops, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import clamped_to_i32, sizes_of
from tflower.ir import Value
from tflower.ir.types import I32
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.MatrixBandPart)
def band_part_as_select(x: Value, below: Value, above: Value) -> Replacement:
    *_, rows, columns = sizes_of(x)
    depth = tf.ExpandDims(tf.Range(0, rows, 1), 1) - tf.Range(0, columns, 1)
    sides = [
        tf.LogicalOr(tf.Less(limit, 0), tf.LessEqual(distance, limit))
        for distance, limit in ((depth, clamped_to_i32(below)), (-depth, clamped_to_i32(above)))
    ]
    return tf.SelectV2(tf.LogicalAnd(*sides), x, 0)


@rules(tf.XlaDynamicSlice)
def slice_from_clamped_starts(x: Value, starts: Value, sizes: Value) -> Replacement:
    lengths = tf.Cast(sizes, DstT=I32)
    corner = tf.Maximum(tf.Minimum(clamped_to_i32(starts), tf.Shape(x) - lengths), 0)
    return tf.Slice(x, corner, lengths)
