"""Lowering ops that write elements to given positions."""

import math

import numpy as np

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import (
    as_value,
    multiply,
    ranked_shape,
    reshape_to,
    sizes_of,
    vector_of,
)
from tflower.dialects.tfl.scatter import MOST_SPARSE_AXES
from tflower.ir import Operation, Value, dense, is_static
from tflower.ir.sizes import product
from tflower.ir.types import BOOL, I32, I64
from tflower.passes.tf.positions import flat_places, in_i32, index_depth, with_leading_axis
from tflower.passes.tf_to_tfl.direct import build_builtin
from tflower.passes.tf_to_tfl.exact_types import fit_for, like
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

# An op for each index is worth it only if that saves copying a large tensor.
_MOST_SEPARATE_UPDATES = 16
_FEWEST_ELEMENTS_SAVED = 1 << 12
_EXTREMES = {
    tf.TensorScatterMax: (tf.Greater, tf.UnsortedSegmentMax),
    tf.TensorScatterMin: (tf.Less, tf.UnsortedSegmentMin),
}


def _first_of_run(positions: Value) -> Value | None:
    """The first of the positions, if they provably rise in steps of 1."""
    op = positions.op
    if positions.constant is not None:
        run = positions.constant.array().ravel().astype(np.int64)
        is_run = run.size and (np.diff(run) == 1).all()
        return tf.DIALECT.make_constant(dense(run[:1], positions.element)) if is_run else None
    if op is None:
        return None
    if op.definition is tf.Range and op.operands[2].ints() == (1,):
        return tf.Reshape(op.operands[0], [1])
    is_widening = op.definition is tf.Cast and (op.operands[0].element, op.result.element) == (
        I32,
        I64,
    )
    if is_widening or op.definition in (tf.Reshape, tf.ExpandDims):
        return _first_of_run(op.operands[0])
    if op.definition is tf.AddV2:
        for offset, steps in (op.operands, op.operands[::-1]):
            is_single = offset.shape is not None and product(offset.shape) == 1
            is_plain = steps.constant is not None or steps.defined_by(tf.Range)
            if is_single and is_plain and (first := _first_of_run(steps)):
                return tf.Reshape(offset, [1]) + first
    return None


def _has_update_slice(x: Value) -> bool:
    builtin = tfl.dynamic_update_slice
    return builtin.takes(x.element) and len(ranked_shape(x)) <= builtin.max_rank


def _corners(positions: Value, rank: int) -> Value:
    """Indices with zeros for the coordinates that they leave out."""
    *outer, _ = ranked_shape(positions)
    missing = rank - index_depth(positions)
    borders = np.array([*[[0, 0]] * len(outer), [0, missing]], np.int32)
    return tf.Pad(in_i32(positions), borders) if missing else in_i32(positions)


@prepare(tf.TensorScatterUpdate)
def update_adjacent_rows_in_place(x: Value, positions: Value, updates: Value) -> Replacement:
    if index_depth(positions) != 1 or not _has_update_slice(x):
        return None
    first = _first_of_run(positions)
    if first is None:
        return None
    rows = with_leading_axis(updates, len(ranked_shape(positions)) - 1)
    return tf.XlaDynamicUpdateSlice(x, rows, _corners(first, len(ranked_shape(x))))


@legalize(tf.TensorScatterUpdate)
def update_few_slices_in_place(x: Value, positions: Value, updates: Value) -> Replacement:
    depth, rank = index_depth(positions), len(ranked_shape(x))
    count = product(ranked_shape(positions)[:-1])
    if not isinstance(count, int) or count > _MOST_SEPARATE_UPDATES or not _has_update_slice(x):
        return None
    is_large = is_static(x.shape) and math.prod(x.shape) >= count * _FEWEST_ELEMENTS_SAVED
    if count > 1 and not is_large:
        return None
    slices = reshape_to(updates, [count, *[1] * (depth - 1), *sizes_of(x)[depth:]])
    if count == 1:
        return tf.XlaDynamicUpdateSlice(x, slices, _corners(tf.Reshape(positions, [depth]), rank))
    parts = tf.Split.build([0, slices], {"num_split": count}).results
    corners = _corners(tf.Reshape(positions, [count, depth]), rank)
    for part, corner in zip(parts, tf.Unpack.build([corners], {"num": count}).results, strict=True):
        x = tf.XlaDynamicUpdateSlice(x, part, corner)
    return x


@legalize(tf.TensorScatterUpdate)
def gather_old_or_new_rows(x: Value, positions: Value, updates: Value) -> Replacement:
    """It only copies, so NaN and infinity do no harm. Of equal indices, the last one counts."""
    depth, outer = index_depth(positions), len(ranked_shape(positions)) - 1
    grid = sizes_of(x)[:depth]
    old, new = with_leading_axis(x, depth), with_leading_axis(updates, outer)
    places, axes = with_leading_axis(positions, outer), grid
    old_count = as_value(multiply(grid))
    if depth > MOST_SPARSE_AXES:
        places, axes = flat_places(places, grid), [multiply(grid)]
    # A `tf` range would fold, and put a number for each row into the file.
    old_rows = reshape_to(tfl.range_(0, old_count, 1), grid)
    new_rows = tfl.range_(old_count, old_count + sizes_of(new)[0], 1)
    written = build_builtin(tfl.sparse_to_dense, places, vector_of(axes), new_rows, 0).result
    chosen = tf.Maximum(old_rows, reshape_to(written, grid) if axes is not grid else written)
    return tf.GatherV2(tf.ConcatV2(old, new, 0), chosen, 0)


@legalize(tf.TensorScatterAdd, tf.TensorScatterSub)
def add_scattered(op: Operation, x: Value, positions: Value, updates: Value) -> Replacement:
    changes = tf.ScatterNd(positions, updates, vector_of(sizes_of(x)))
    if x.element is BOOL:
        return tf.LogicalOr(x, changes)
    return x + changes if op.definition is tf.TensorScatterAdd else x - changes


@legalize(*_EXTREMES)
def select_improvements(op: Operation, x: Value, positions: Value, updates: Value) -> Replacement:
    """Not a maximum of the two, which would turn -inf into the lowest finite number."""
    beats, best_of = _EXTREMES[op.definition]
    sizes = sizes_of(x)
    grid = sizes[: index_depth(positions)]
    improves = beats(updates, tf.GatherNd(x, positions))
    best = best_of(updates, flat_places(positions, grid), multiply(grid))
    is_improved = tf.ScatterNd(positions, improves, vector_of(sizes))
    return tf.SelectV2(is_improved, reshape_to(best, sizes), x)


@legalize(tf.ScatterNd)
def lower_scatter_nd(positions: Value, updates: Value, shape: Value) -> Replacement:
    terms = fit_for(tfl.scatter_nd, updates)
    return like(updates, build_builtin(tfl.scatter_nd, positions, terms, shape).result)


@legalize(tf.SparseToDense)
def lower_sparse_to_dense(
    positions: Value, shape: Value, values: Value, default: Value
) -> Replacement:
    wide = [fit_for(tfl.sparse_to_dense, x) for x in (values, default)]
    builtin = build_builtin(tfl.sparse_to_dense, positions, shape, *wide)
    return like(values, builtin.result) if LITERT.accepts(builtin) else None


@legalize(tf.XlaDynamicUpdateSlice)
def lower_update_slice(x: Value, update: Value, starts: Value) -> Replacement:
    return build_builtin(tfl.dynamic_update_slice, x, update, starts).results
