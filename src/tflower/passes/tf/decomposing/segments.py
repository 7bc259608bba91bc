"""Ops that combine the rows that have the same id, in simpler `tf` ops."""

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import ranked_shape, sizes_of, vector_of
from tflower.ir import OpDef, Operation, Value, dense
from tflower.kernels.segments import empty_segment
from tflower.passes.tf.positions import as_scalar, count_from_ids
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_UNSORTED: dict[OpDef, np.ufunc] = {
    tf.UnsortedSegmentSum: np.add,
    tf.UnsortedSegmentProd: np.multiply,
    tf.UnsortedSegmentMax: np.fmax,
    tf.UnsortedSegmentMin: np.fmin,
}
_COUNTED = {
    tf.SegmentSumV2: tf.UnsortedSegmentSum,
    tf.SegmentProdV2: tf.UnsortedSegmentProd,
    tf.SegmentMaxV2: tf.UnsortedSegmentMax,
    tf.SegmentMinV2: tf.UnsortedSegmentMin,
}
_TOTALS = {tf.SegmentSum: tf.UnsortedSegmentSum, tf.SegmentProd: tf.UnsortedSegmentProd}
_EXTREMES = {tf.SegmentMax: tf.TensorScatterMax, tf.SegmentMin: tf.TensorScatterMin}
_SPARSE_COUNTED = {
    tf.SparseSegmentSum: tf.SparseSegmentSumWithNumSegments,
    tf.SparseSegmentMean: tf.SparseSegmentMeanWithNumSegments,
    tf.SparseSegmentSqrtN: tf.SparseSegmentSqrtNWithNumSegments,
}


def empty_segment_of(op: Operation) -> Value:
    element = op.result.element
    start = empty_segment(_UNSORTED[op.definition], element.dtype)
    return tf.DIALECT.make_constant(dense(start, element))


def empty_segments(op: Operation) -> Value:
    """What an op on unsorted segments gives if no row belongs to any."""
    x, segments, count = op.operands
    sizes = [as_scalar(count), *sizes_of(x)[len(ranked_shape(segments)) :]]
    return tf.Fill(vector_of(sizes), empty_segment_of(op))


@rules(*_UNSORTED)
def combine_no_rows(op: Operation, x: Value) -> Replacement:
    return empty_segments(op) if 0 in (x.shape or ()) else None


@rules(*_COUNTED)
def forget_the_order(op: Operation) -> Replacement:
    return _COUNTED[op.definition](*op.operands)


@rules(*_TOTALS)
def count_the_segments(op: Operation, x: Value, segments: Value) -> Replacement:
    """Not even a sum keeps its form, since LiteRT's SEGMENT_SUM fails if an id is skipped."""
    return _TOTALS[op.definition](x, segments, count_from_ids(segments))


@rules(*_EXTREMES)
def improve_on_the_last_row(op: Operation, x: Value, segments: Value) -> Replacement:
    """Unlike an unsorted segment, this keeps infinity, and gives 0 if it is empty."""
    positions = tf.ExpandDims(segments, 1)
    zeros = tf.Fill(vector_of([count_from_ids(segments), *sizes_of(x)[1:]]), dense(0, x.element))
    return _EXTREMES[op.definition](tf.TensorScatterUpdate(zeros, positions, x), positions, x)


def _sizes_like(x: Value, segments: Value, count: Value) -> Value:
    """The number of rows in each segment, but at least 1, in a form that divides their sums."""
    ones = tf.Fill(vector_of([*sizes_of(segments), *[1] * (len(ranked_shape(x)) - 1)]), 1)
    return tf.Cast(tf.Maximum(tf.UnsortedSegmentSum(ones, segments, count), 1), DstT=x.element)


@rules(tf.SegmentMean)
def divide_the_sums(x: Value, segments: Value) -> Replacement:
    count = count_from_ids(segments)
    return tf.Div(tf.UnsortedSegmentSum(x, segments, count), _sizes_like(x, segments, count))


@rules(*_SPARSE_COUNTED)
def count_the_sparse_segments(op: Operation, segments: Value) -> Replacement:
    return _SPARSE_COUNTED[op.definition](*op.operands, count_from_ids(segments))


@rules(*_SPARSE_COUNTED.values())
def gather_and_add_up(
    op: Operation, x: Value, positions: Value, segments: Value, count: Value
) -> Replacement:
    sums = tf.UnsortedSegmentSum(tf.GatherV2(x, positions, 0), segments, count)
    if op.definition is tf.SparseSegmentSumWithNumSegments:
        return sums
    sizes = _sizes_like(x, segments, count)
    return sums / (
        sizes if op.definition is tf.SparseSegmentMeanWithNumSegments else tf.Sqrt(sizes)
    )
