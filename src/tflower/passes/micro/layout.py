"""Ops that move elements, in the forms and at the ranks that micro takes."""

import math
from functools import partial

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.elementwise import select
from tflower.ir import Operand, Operation, Value, dense, one_of
from tflower.ir.types import I32, I64
from tflower.kernels.slicing import slice_steps
from tflower.passes.constants import as_i32
from tflower.passes.micro.building import along, as_result, reduced, runs
from tflower.passes.micro.kernels import KERNELS
from tflower.passes.micro.limits import MOST_JOINED, axes_of
from tflower.passes.micro.target import takes
from tflower.passes.tfl.activation import PLAIN
from tflower.passes.tfl.broadcasting import BROADCASTING, with_merged_axes
from tflower.passes.tfl.rebuilding import (
    fixed_sizes,
    rebuild,
    reshape_to,
    selected_by_broadcasting,
    with_operand,
)
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_INDEXED = one_of(*(op for op, kernel in KERNELS.items() if kernel.i32))
_UNARY = one_of(*(op for op in KERNELS if op.semantics.elementwise and len(op.operand_names) == 1))
_ROW_WISE = one_of(tfl.softmax, tfl.log_softmax, tfl.l2_normalization)
_REDUCING = one_of(tfl.mean, tfl.sum_, tfl.reduce_max, tfl.reduce_min, tfl.reduce_all)


def _is_too_high(op: Operation) -> bool:
    return max(x.rank or 0 for x in op.operands + op.results) > KERNELS[op.definition].rank


@rules(_INDEXED(), opaque=True)
def give_indices_as_i32(op: Operation) -> Replacement:
    """An index that i32 cannot hold is out of range anyway."""
    for place in map(op.definition.operand_names.index, KERNELS[op.definition].i32.split()):
        x = op.operands[place]
        if x.element is not I32 and x.element.is_integer:
            return with_operand(op, place, as_i32(x) or tfl.cast(x, element=I32))
    return None


@rules(one_of(tfl.expand_dims, tfl.squeeze)(), opaque=True)
def use_reshape(op: Operation, x: Value) -> Replacement:
    return as_result(x, op)


@rules(select, opaque=True)
def select_by_broadcasting(op: Operation) -> Replacement:
    return selected_by_broadcasting(op)


def _repeated(x: Value, axis: int, times: int) -> Value:
    shape = fixed_sizes(x)
    outer, inner = math.prod(shape[:axis]), math.prod(shape[axis:])
    copies = tfl.broadcast_to(reshape_to(x, [outer, 1, inner]), [outer, times, inner])
    return reshape_to(copies, [*shape[:axis], times * shape[axis], *shape[axis + 1 :]])


@rules(one_of(tfl.tile, tfl.broadcast_to, tfl.fill)(), opaque=True)
def repeat_axis_by_axis(op: Operation) -> Replacement:
    x, shape = op.operands[op.definition is tfl.fill], fixed_sizes(op.result)
    if not takes(tfl.broadcast_to, x):
        return None
    x = reshape_to(x, [*[1] * (len(shape) - len(fixed_sizes(x))), *fixed_sizes(x)])
    for axis in reversed(range(len(shape))):
        if (times := shape[axis] // fixed_sizes(x)[axis]) > 1:
            x = _repeated(x, axis, times)
    return x


@rules(tfl.concatenation, opaque=True)
def join_ten_at_a_time(op: Operation) -> Replacement:
    parts = op.operands
    if len(parts) <= MOST_JOINED:
        return None
    groups = [parts[start : start + MOST_JOINED] for start in range(0, len(parts), MOST_JOINED)]
    return op.rebuild(*(op.rebuild(*each, **PLAIN) if each[1:] else each[0] for each in groups))


@rules(tfl.concatenation, opaque=True)
def join_matrices(op: Operation, axis: int) -> Replacement:
    if not _is_too_high(op):
        return None
    outer = math.prod(fixed_sizes(op.result)[:axis])
    parts = (reshape_to(x, [outer, math.prod(fixed_sizes(x)[axis:])]) for x in op.operands)
    return as_result(op.rebuild(*parts, axis=1), op)


@rules(tfl.split_v)
def leave_out_empty_parts(op: Operation, x: Value, axis: Value) -> Replacement:
    if not (listed := axes_of(x, axis)) or all(0 not in fixed_sizes(part) for part in op.results):
        return None
    sizes = [size for part in op.results if (size := fixed_sizes(part)[listed[0]])]
    parts = iter(tfl.split_v.build([x, sizes, axis], {"num_splits": len(sizes)}).results)
    return [_nothing_like(part) if 0 in fixed_sizes(part) else next(parts) for part in op.results]


def _nothing_like(x: Value) -> Value:
    return tfl.DIALECT.make_constant(dense(np.zeros(fixed_sizes(x), x.element.dtype)))


@rules(tfl.transpose, opaque=True)
def move_one_run_at_a_time(op: Operation, x: Value, perm: Value) -> Replacement:
    if (order := perm.ints()) is None or not takes(tfl.transpose, x):
        return None
    shape = fixed_sizes(x)
    left = [axis for axis, size in enumerate(shape) if size > 1]
    wanted = [left.index(axis % len(shape)) for axis in order if shape[axis] > 1]
    sizes, done = dict(enumerate(shape[axis] for axis in left)), 1
    for run in runs(wanted):
        moved = math.prod(sizes.pop(axis) for axis in run)
        passed = math.prod(size for axis, size in sizes.items() if axis < run[0])
        if passed > 1:
            blocks = [done, passed, moved, math.prod(sizes.values()) // passed]
            x = tfl.transpose(reshape_to(x, blocks), [0, 2, 1, 3])
        done *= moved
    return as_result(x, op)


@rules(tfl.reverse_v2, opaque=True)
def reverse_axis_by_axis(op: Operation, x: Value, axes: Value) -> Replacement:
    if (listed := axes_of(x, axes)) is None or not takes(tfl.reverse_v2, x):
        return None
    for axis in listed:
        x = along(x, axis, lambda part: tfl.reverse_v2(part, [1]))
    return x


def _pad_rows(op: Operation, border: list[int], x: Value) -> Value:
    return rebuild(op, x, [[0, 0], border, [0, 0]], *op.operands[2:])


@rules(one_of(tfl.pad, tfl.padv2, tfl.mirror_pad)(), opaque=True)
def pad_axis_by_axis(op: Operation, x: Value, paddings: Value) -> Replacement:
    if paddings.constant is None or not _is_too_high(op):
        return None
    for axis, border in enumerate(paddings.constant.array().tolist()):
        if any(border):
            x = along(x, axis, partial(_pad_rows, op, border))
    return x


@rules(tfl.space_to_batch_nd, opaque=True)
def pad_before_making_batches(op: Operation, x: Value, block: Value, borders: Value) -> Replacement:
    if borders.constant is None or not (amounts := borders.constant.array()).any():
        return None
    whole = np.pad(amounts, [(1, len(fixed_sizes(x)) - 1 - len(amounts)), (0, 0)])
    return rebuild(op, tfl.pad(x, whole), block, np.zeros_like(amounts))


def _picked(x: Value, spans: list[range]) -> Value:
    starts = [span.start for span in spans]
    if all(span.step == 1 or len(span) == 1 for span in spans):
        return tfl.slice_(x, starts, [len(span) for span in spans])
    stops = [span[-1] + (1 if span.step > 0 else -1) for span in spans]
    to_end = sum(1 << axis for axis, stop in enumerate(stops) if stop < 0)
    return tfl.strided_slice(x, starts, stops, [span.step for span in spans], end_mask=to_end)


def _pick_rows(span: range, x: Value) -> Value:
    outer, _, inner = fixed_sizes(x)
    return _picked(x, [range(outer), span, range(inner)])


def _sliced(x: Value, spans: list[range]) -> Value:
    cut = [axis for axis, size in enumerate(fixed_sizes(x)) if spans[axis] != range(size)]
    if cut and len(spans) <= KERNELS[tfl.strided_slice].rank:
        return _picked(x, spans)
    for axis in cut:
        x = along(x, axis, partial(_pick_rows, spans[axis]))
    return x


def _row_at(index: Value, x: Value) -> Value:
    """`index` is a vector of one element."""
    outer, _, inner = fixed_sizes(x)
    zero = np.zeros(1, np.int32)
    return tfl.slice_(x, tfl.concatenation(zero, index, zero, axis=0), [outer, 1, inner])


@rules(tfl.strided_slice, opaque=True)
def spell_out_bounds(
    op: Operation, x: Value, begin: Value, end: Value, strides: Value
) -> Replacement:
    """Single indices may be known only in the run."""
    masks = {name: mask for name, mask in op.attrs.items() if name != "offset"}
    starts, stops, paces = begin.entries(), end.entries(), strides.ints()
    if op.attrs["offset"] or starts is None or stops is None or paces is None:
        return None
    if not takes(tfl.strided_slice, x) or begin.element is not I32:
        return None
    steps = [
        step for step in slice_steps(len(fixed_sizes(x)), len(paces), **masks) if not step.new_axis
    ]
    spans, late = [], {}
    for axis, (step, size) in enumerate(zip(steps, fixed_sizes(x), strict=True)):
        span, place = range(size), step.position
        if place is not None and step.shrink:
            if isinstance(index := starts[place], int):
                span = range(index % size, index % size + 1)
            else:
                late[axis] = place
        elif place is not None:
            start = None if step.from_start else starts[place]
            stop = None if step.to_end else stops[place]
            if not (isinstance(start, int | None) and isinstance(stop, int | None)):
                return None
            span = span[start : stop : paces[place]]
        spans.append(span)
    for axis, place in late.items():
        given = tfl.slice_(begin, [place], [1])
        wrapped = given + tfl.cast(tfl.less(given, 0), element=I32) * fixed_sizes(x)[axis]
        x, spans[axis] = along(x, axis, partial(_row_at, wrapped)), range(1)
    return as_result(_sliced(x, spans), op)


@rules(tfl.slice_, opaque=True)
def slice_axis_by_axis(op: Operation, x: Value, begin: Value) -> Replacement:
    if (starts := begin.ints()) is None or not _is_too_high(op):
        return None
    return _sliced(
        x, [range(n, n + size) for n, size in zip(starts, fixed_sizes(op.result), strict=True)]
    )


@rules(tfl.gather, opaque=True)
def slice_one_row(
    op: Operation, params: Value, positions: Value, axis: int, batch_dims: int
) -> Replacement:
    """That is how a loop reads its sequence, and SLICE takes more types."""
    is_single = (
        math.prod(fixed_sizes(positions)) == 1 and positions.element is I32 and not batch_dims
    )
    if not (is_single and takes(tfl.slice_, params)):
        return None
    row = along(
        params, axis % len(fixed_sizes(params)), partial(_row_at, reshape_to(positions, [1]))
    )
    return as_result(row, op)


@rules(_UNARY(), opaque=True)
def compute_on_a_vector(op: Operation, x: Value) -> Replacement:
    if not _is_too_high(op) or op.definition is tfl.quantize:
        return None
    return as_result(rebuild(op, reshape_to(x, [math.prod(fixed_sizes(x))])), op)


@rules(_ROW_WISE(), opaque=True)
def compute_on_a_matrix(op: Operation, x: Value) -> Replacement:
    if not _is_too_high(op):
        return None
    *outer, width = fixed_sizes(x)
    return as_result(rebuild(op, reshape_to(x, [math.prod(outer), width])), op)


@rules(BROADCASTING(), opaque=True)
def merge_axes_or_expand(op: Operation) -> Replacement:
    if op.definition not in KERNELS or not _is_too_high(op):
        return None
    if merged := with_merged_axes(op, KERNELS[op.definition].rank, inner_rank=0):
        return merged
    shape = fixed_sizes(op.result)
    whole: list[Operand] = [
        reshape_to(x if x.shape == shape else tfl.broadcast_to(x, list(shape)), [math.prod(shape)])
        for x in op.operands
    ]
    return as_result(rebuild(op, *whole), op)


@rules(_REDUCING())
def reduce_run_by_run(op: Operation, x: Value, axes: Value) -> Replacement:
    if (listed := axes_of(x, axes)) is None or not takes(op.definition, x) or axes.element is I64:
        return None
    return as_result(reduced(x, listed, lambda part: op.rebuild(part, [1], keep_dims=True)), op)


@rules(one_of(tfl.arg_max, tfl.arg_min, tfl.cumsum)(), opaque=True)
def work_along_three_axes(op: Operation, x: Value, axis: Value) -> Replacement:
    if not (listed := axes_of(x, axis)) or not _is_too_high(op):
        return None
    shape, (place,) = fixed_sizes(x), listed
    sizes = [math.prod(shape[:place]), shape[place], math.prod(shape[place + 1 :])]
    return as_result(rebuild(op, reshape_to(x, sizes), np.array(1, np.int32)), op)


@rules(one_of(tfl.add, tfl.concatenation)())
def apply_activation_apart(op: Operation, fused_activation_function: str) -> Replacement:
    activation = tfl.FUSIBLE.get(fused_activation_function)
    if activation is None:
        return None
    plain = op.rebuild(*op.operands, **PLAIN)
    if op.result.element.is_float:
        return activation(plain)
    low, high = {"RELU": (0, None), "RELU6": (0, 6)}.get(fused_activation_function, (-1, 1))
    raised = tfl.maximum(plain, low)
    return raised if high is None else tfl.minimum(raised, high)
