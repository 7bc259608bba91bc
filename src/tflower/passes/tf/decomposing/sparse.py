"""Ops on sparse tensors, as arithmetic on their indices."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import sizes_of, vector_of
from tflower.ir import Value
from tflower.ir.types import I64
from tflower.passes.tf.positions import count_up_to, entries, in_i32, index_depth
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.SparseTensorDenseMatMul)
def add_up_weighted_rows(
    positions: Value, values: Value, shape: Value, x: Value, adjoint_a: bool, adjoint_b: bool
) -> Replacement:
    rows, columns = (tf.GatherV2(positions, int(axis), 1) for axis in (adjoint_a, not adjoint_a))
    weights = tf.Conj(values) if adjoint_a else values
    table = tf.Conj(tf.Transpose(x, [1, 0])) if adjoint_b else x
    terms = tf.GatherV2(table, columns, 0) * tf.ExpandDims(weights, 1)
    return tf.UnsortedSegmentSum(terms, rows, entries(shape, 2)[adjoint_a])


def _strides(shape: Value) -> Value:
    return tf.Cumprod(shape, 0, exclusive=True, reverse=True)


@rules(tf.SparseReshape)
def renumber_the_indices(positions: Value, shape: Value, target: Value) -> Replacement:
    is_open = tf.Equal(target, -1)
    given = tf.Prod(tf.SelectV2(is_open, 1, target), 0)
    sizes = tf.SelectV2(is_open, tf.FloorDiv(tf.Prod(shape, 0), tf.Maximum(given, 1)), target)
    places = tf.Sum(positions * _strides(shape), 1, keep_dims=True)
    divisors = tf.Maximum(sizes, 1)
    return [tf.FloorMod(tf.FloorDiv(places, _strides(divisors)), divisors), sizes]


@rules(tf.SparseFillEmptyRows)
def sort_in_the_missing_rows(
    positions: Value, values: Value, shape: Value, default: Value
) -> Replacement:
    depth, given = index_depth(positions), vector_of(sizes_of(values))
    rows = entries(tf.GatherV2(shape, [0], 0), 1)[0]
    counts = tf.UnsortedSegmentSum(tf.Fill(given, 1), tf.GatherV2(positions, 0, 1), rows)
    is_empty = tf.Equal(counts, 0)
    every = tf.ConcatV2(positions, tf.Pad(tf.Where(is_empty), [[0, 0], [0, depth - 1]]), 0)
    total = sizes_of(every)[0]
    order = tf.TopKV2.build([-in_i32(tf.GatherV2(every, 0, 1)), total]).results[1]
    choices = tf.ConcatV2(values, tf.ExpandDims(default, 0), 0)
    moved_to = tf.SparseToDense(order, vector_of([total]), count_up_to(total), 0)
    return [
        tf.GatherV2(every, order, 0),
        tf.GatherV2(choices, tf.Minimum(order, given), 0),
        is_empty,
        tf.Cast(tf.Slice(moved_to, [0], given), DstT=I64),
    ]
