"""Lowering ops that combine the rows that have the same id."""

import numpy as np

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import multiply, ranked_shape, reshape_to, sizes_of, vector_of
from tflower.ir import Operation, Value, dense
from tflower.ir.types import I64
from tflower.passes.tf.decomposing.segments import empty_segment_of
from tflower.passes.tf.positions import as_scalar, count_up_to, in_i32, with_leading_axis
from tflower.passes.tf_to_tfl.direct import build_builtin
from tflower.passes.tf_to_tfl.exact_types import fit_for, like
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)

_EXTREMES = {
    tf.UnsortedSegmentMax: (tfl.unsorted_segment_max, tf.Maximum),
    tf.UnsortedSegmentMin: (tfl.unsorted_segment_min, tf.Minimum),
}


def _ids(segments: Value) -> Value:
    """In i32. A negative id drops its row, so it must not wrap around."""
    return in_i32(tf.Maximum(segments, -1) if segments.element is I64 else segments)


def _build(builtin: tfl.BuiltinOp, x: Value, segments: Value, count: Value) -> Operation:
    return build_builtin(builtin, fit_for(builtin, x), _ids(segments), count)


@legalize(tf.UnsortedSegmentSum)
def lower_segment_sum(x: Value, segments: Value, count: Value) -> Replacement:
    """SCATTER_ND takes more types. Its first row is there for the negative ids."""
    builtin = _build(tfl.unsorted_segment_sum, x, segments, count)
    if LITERT.accepts(builtin):
        return like(x, builtin.result)
    rows, ids = (with_leading_axis(v, len(ranked_shape(segments))) for v in (x, _ids(segments)))
    shape = vector_of([as_scalar(count) + 1, *sizes_of(rows)[1:]])
    sums = tf.ScatterNd(tf.ExpandDims(tf.Maximum(ids, -1) + 1, 1), rows, shape)
    return tf.StridedSlice(sums, [1], [0], [1], end_mask=1)


@legalize(tf.UnsortedSegmentProd)
def lower_segment_product(x: Value, segments: Value, count: Value) -> Replacement:
    return like(x, _build(tfl.unsorted_segment_prod, x, segments, count).result)


def _extreme_by_rank(op: Operation, x: Value) -> Value:
    """The kernels lack i64, but an element's place among all of them is an i32."""
    sizes, (_, segments, count) = sizes_of(x), op.operands
    total = multiply(sizes)
    falling, order = tf.TopKV2.build([reshape_to(x, [total]), total]).results
    ranks = tf.ScatterNd(tf.ExpandDims(order, 1), count_up_to(total), vector_of([total]))
    (opposite,) = _EXTREMES.keys() - {op.definition}
    best = opposite(reshape_to(ranks, sizes), segments, count)
    limits = np.iinfo(np.int64)
    table = tf.ConcatV2(dense([limits.max], I64), falling, dense([limits.min], I64), 0)
    return tf.GatherV2(table, tf.Maximum(tf.Minimum(best, total), -1) + 1, 0)


@legalize(*_EXTREMES)
def lower_segment_extreme(op: Operation, x: Value, segments: Value, count: Value) -> Replacement:
    builtin, bound = _EXTREMES[op.definition]
    wide = fit_for(builtin, x)
    if wide.element is I64:
        best = _extreme_by_rank(op, wide)
    else:
        best = _build(builtin, wide, segments, count).result
    return best if wide is x else like(x, bound(best, like(wide, empty_segment_of(op))))
