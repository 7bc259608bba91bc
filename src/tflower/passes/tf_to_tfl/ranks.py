"""Ops above a kernel's rank limit. Neighbouring axes that an op leaves alone act as one.

Where that is not enough, the op is done on a few of its axes at a time.
"""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby

from tflower.dialects import tf, tfl
from tflower.dialects.tf.permutations import Order, constant_order, inverse, permuted
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of, vector_of
from tflower.ir import Const, Dense, Operation, Val, Value, dense, one_of
from tflower.kernels.checks import wrap_axis
from tflower.passes.tf_to_tfl.reduction import REDUCERS
from tflower.passes.tf_to_tfl.slicing import is_spelled_out, mask_of
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

Runs = list[list[int]]
Sources = list[int | None]
"""For each axis of a merged tensor, the axis that it was. None if the op leaves it alone."""


def _is_above(x: Value, kernel: tfl.BuiltinOp) -> bool:
    return (x.rank or 0) > kernel.max_rank


def _runs(rank: int, apart: Collection[int]) -> Runs:
    return [list(run) for _, run in groupby(range(rank), lambda a: a if a in apart else None)]


def _merged(x: Value, runs: Runs) -> Value:
    sizes = sizes_of(x)
    return reshape_to(x, [multiply(sizes[axis] for axis in run) for run in runs])


def _unmerged(result: Value, x: Value, runs: Runs) -> Value:
    """With the axes of `x` again. Only those that stayed apart may have changed their sizes."""
    before, after = sizes_of(x), sizes_of(result)
    pairs = zip(runs, after, strict=True)
    return reshape_to(result, [before[a] if run[1:] else n for run, n in pairs for a in run])


def _in_steps(
    x: Value, axes: Sequence[int], kernel: tfl.BuiltinOp, apply: Callable[[Value, Sources], Value]
) -> Value:
    rank, waiting = x.rank or 0, list(axes)
    while waiting:
        count = len(waiting)
        while len(runs := _runs(rank, waiting[:count])) > kernel.max_rank:
            count -= 1
        sources = [run[0] if run[0] in waiting[:count] else None for run in runs]
        x = _unmerged(apply(_merged(x, runs), sources), x, runs)
        del waiting[:count]
    return x


def _resized_axes(op: Operation) -> list[int]:
    pairs = zip(op.operands[0].shape or (), op.result.shape or (), strict=True)
    return [axis for axis, (before, after) in enumerate(pairs) if before != after]


def _picked(rows: Value, sources: Sources, idle: object) -> Value:
    """An operand with a row for each axis, for the merged axes."""
    longer = tf.ConcatV2(dense([idle], rows.element), rows, 0)
    return tf.GatherV2(longer, [0 if axis is None else axis + 1 for axis in sources], 0)


_PER_AXIS = {
    tf.Slice: (tfl.slice_, (0, -1)),
    tf.Pad: (tfl.pad, ((0, 0),)),
    tf.PadV2: (tfl.padv2, ((0, 0),)),
    tf.MirrorPad: (tfl.mirror_pad, ((0, 0),)),
    tf.Tile: (tfl.tile, (1,)),
}
"""The kernel, and for each operand after the first, the row that leaves an axis as it is."""


@prepare(one_of(*_PER_AXIS)())
def resize_few_axes_at_a_time(op: Operation, x: Value) -> Replacement:
    kernel, idle_rows = _PER_AXIS[op.definition]
    if not _is_above(x, kernel):
        return None

    def apply(merged: Value, sources: Sources) -> Value:
        rows = [_picked(r, sources, i) for r, i in zip(op.operands[1:], idle_rows, strict=False)]
        return op.rebuild(merged, *rows, *op.operands[1 + len(rows) :])

    return _in_steps(x, _resized_axes(op), kernel, apply)


@prepare(tf.StridedSlice)
def stride_few_axes_at_a_time(
    op: Operation, x: Value, strides: Value, shrink_axis_mask: int
) -> Replacement:
    if not (_is_above(x, tfl.strided_slice) and is_spelled_out(op)):
        return None
    paces = strides.entries() or []
    whole = op.attrs["begin_mask"] & op.attrs["end_mask"]
    axes = [axis for axis, pace in enumerate(paces) if pace != 1 or not whole >> axis & 1]

    def apply(merged: Value, sources: Sources) -> Value:
        masks = {
            name: mask_of(axis is None or op.attrs[name] >> axis & 1 for axis in sources)
            for name in ("begin_mask", "end_mask")
        }
        shrunk = [axis is not None and bool(shrink_axis_mask >> axis & 1) for axis in sources]
        bounds = [_picked(given, sources, 1) for given in op.operands[1:]]
        result = tf.StridedSlice(merged, *bounds, **masks, shrink_axis_mask=mask_of(shrunk))
        for place in (place for place, is_shrunk in enumerate(shrunk) if is_shrunk):
            result = tf.ExpandDims(result, place)
        return result

    result = _in_steps(x, axes, tfl.strided_slice, apply)
    kept = [size for axis, size in enumerate(sizes_of(result)) if not shrink_axis_mask >> axis & 1]
    return reshape_to(result, kept)


def _runs_around(x: Value, axis: Value) -> tuple[Runs, int] | None:
    """The axes before and after a constant axis merge. Also gives its new place."""
    known, rank = axis.ints(), x.rank or 0
    if known is None:
        return None
    at = wrap_axis(known[0], rank)
    return _runs(rank, [at]), min(at, 1)


@prepare(tf.ConcatV2)
def join_with_merged_axes(values: list[Value], axis: Value) -> Replacement:
    first = values[0]
    if not (_is_above(first, tfl.concatenation) and (around := _runs_around(first, axis))):
        return None
    runs, at = around
    return _unmerged(tf.ConcatV2(*(_merged(x, runs) for x in values), at), first, runs)


@prepare(tf.Split)
def split_with_merged_axes(op: Operation, x: Value, axis: Value) -> Replacement:
    if not (_is_above(x, tfl.split) and (around := _runs_around(x, axis))):
        return None
    runs, at = around
    parts = tf.Split.build([at, _merged(x, runs)], op.attrs).results
    return [_unmerged(part, x, runs) for part in parts]


@prepare(tf.BroadcastTo)
def tile_above_broadcast_rank(op: Operation, x: Value, shape: Value) -> Replacement:
    if not _is_above(op.result, tfl.broadcast_to):
        return None
    sizes = sizes_of(x)
    sizes[:0] = [1] * ((op.result.rank or 0) - len(sizes))
    is_spread = tf.Equal(vector_of(sizes), 1)
    return tf.Tile(reshape_to(x, sizes), tf.SelectV2(is_spread, shape, 1))


def _runs_that_move_together(order: Order) -> Runs:
    grouped = groupby(enumerate(order), lambda pair: pair[1] - pair[0])
    return [[axis for _, axis in run] for _, run in grouped]


def _transposed_by_runs(x: Value, order: Order) -> Value:
    moved, sizes = _runs_that_move_together(order), sizes_of(x)
    runs = sorted(moved)
    result = tf.Transpose(_merged(x, runs), list(map(runs.index, moved)))
    return reshape_to(result, permuted(sizes, order))


@prepare(tf.Transpose)
def transpose_runs_of_axes(x: Value, perm: Value) -> Replacement:
    order = constant_order(perm)
    if order is None or not _is_above(x, tfl.transpose):
        return None
    placed = 0
    while len(_runs_that_move_together(order)) > tfl.transpose.max_rank:
        placed += 1
        step = (*order[:placed], *sorted(order[placed:]))
        if step != tuple(sorted(step)):
            x, order = _transposed_by_runs(x, step), permuted(inverse(step), order)
    return _transposed_by_runs(x, order)


@prepare(one_of(*REDUCERS)(Val.x, Const.over))
def merge_reduced_axes(op: Operation, x: Value, over: Dense, keep_dims: bool) -> Replacement:
    """Neighbours that are all reduced act as one axis too."""
    rank, kernel = x.rank or 0, REDUCERS[op.definition]
    if not _is_above(x, kernel):
        return None
    reduced = {wrap_axis(axis, rank) for axis in over.array().ravel().tolist()}
    runs = [list(run) for _, run in groupby(range(rank), reduced.__contains__)]
    places = [place for place, run in enumerate(runs) if run[0] in reduced]
    sizes, merged = sizes_of(x), _merged(x, runs)
    if len(runs) > kernel.max_rank:  # In steps, a mean of integers would round at each.
        order = [*(place for place in range(len(runs)) if place not in places), *places]
        last = list(range(len(runs) - len(places), len(runs)))
        merged, places = tf.Transpose(merged, order), last
    kept = [axis for axis in range(rank) if keep_dims or axis not in reduced]
    result = op.rebuild(merged, places)
    return reshape_to(result, [1 if axis in reduced else sizes[axis] for axis in kept])
