"""Taking parts of a tensor, and replacing them, in the forms that the delegate gets right."""

import itertools
import math

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.quantization import is_per_axis
from tflower.ir import Operation, Value, one_of
from tflower.kernels.slicing import slice_steps
from tflower.passes.gpu import limits
from tflower.passes.gpu.table import size_problem
from tflower.passes.gpu.tensors import (
    RANK,
    around,
    count,
    entries,
    fits,
    has_constants,
    is_computed,
    lifted,
    resized,
    sizes,
)
from tflower.passes.tfl.rebuilding import rebuild, reshape_to
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)


def cut(x: Value, axis: int, start: int, size: int) -> Value:
    shape = sizes(x)
    begin = resized((0,) * len(shape), axis, start)
    return x if size == shape[axis] else tfl.slice_(x, begin, resized(shape, axis, size))


def _sliced(x: Value, ranges: list[range]) -> Value:
    """A range that steps backwards is taken forwards, and then reversed."""
    backwards = [axis for axis, each in enumerate(ranges) if each.step < 0 and len(each) > 1]
    ranges = [each[::-1] if each.step < 0 else each for each in ranges]
    if len(ranges) <= RANK:
        x = reshape_to(_strided(lifted(x), ranges), [len(each) for each in ranges])
    else:
        for axis, each in enumerate(ranges):
            lines = around(x, axis)
            part = _strided(lines, [range(sizes(lines)[1]), each, range(sizes(lines)[3])])
            x = reshape_to(part, resized(sizes(x), axis, len(each)))
    return tfl.reverse_v2(x, backwards) if backwards else x


def _strided(x: Value, ranges: list[range]) -> Value:
    ranges = [range(1)] * (RANK - len(ranges)) + ranges
    if tuple(map(len, ranges)) == x.shape:
        return x
    begin, end = [each[0] for each in ranges], [each[-1] + 1 for each in ranges]
    return tfl.strided_slice(x, begin, end, [each.step if len(each) > 1 else 1 for each in ranges])


@rules(tfl.strided_slice, opaque=True)
def slice_by_plain_ranges(op: Operation, x: Value, offset: bool) -> Replacement:
    if offset or not has_constants(op, x):
        return None
    if x.rank == op.result.rank == RANK and not limits.strided_slice(op):
        return None
    begin, end, strides = map(entries, op.operands[1:])
    masks = {name: mask for name, mask in op.attrs.items() if name.endswith("mask")}
    steps = [step for step in slice_steps(len(sizes(x)), len(begin), **masks) if not step.new_axis]
    ranges = [range(size) for size in sizes(x)]
    for axis, step in enumerate(steps):
        if (i := step.position) is not None and step.shrink:
            ranges[axis] = ranges[axis][begin[i] :][:1]
        elif i is not None:
            start, stop = None if step.from_start else begin[i], None if step.to_end else end[i]
            ranges[axis] = ranges[axis][start : stop : strides[i]]
    return reshape_to(_sliced(x, ranges), sizes(op.result))


@rules(tfl.slice_, opaque=True)
def slice_an_image(op: Operation, x: Value, begin: Value) -> Replacement:
    if x.rank in (3, RANK) or not has_constants(op, x):
        return None
    bounds = zip(entries(begin), sizes(op.result), strict=True)
    return _sliced(x, [range(start, start + size) for start, size in bounds])


@rules(one_of(tfl.split, tfl.split_v, tfl.unpack)(), opaque=True)
def slice_each_part(op: Operation, x: Value) -> Replacement:
    """The delegate has UNPACK, but LiteRT's own check of compatibility does not."""
    is_unpacked = op.definition is tfl.unpack
    if not has_constants(op, x) or (fits(x) and not is_unpacked and not limits.split(op)):
        return None
    named = op.definition.named_operands(op.operands)
    axis = (op.attrs["axis"] if is_unpacked else entries(named["axis"])[0]) % len(sizes(x))
    lengths = [1 if is_unpacked else sizes(part)[axis] for part in op.results]
    starts = itertools.accumulate(lengths, initial=0)
    return [
        reshape_to(cut(x, axis, start, length), sizes(part)) if part.users else None
        for part, start, length in zip(op.results, starts, lengths, strict=False)
    ]


@rules(tfl.reverse_v2, opaque=True)
def reverse_by_gathering(op: Operation, x: Value, axes: Value) -> Replacement:
    if not has_constants(op, x):
        return None
    for axis in entries(axes):
        x = tfl.gather(x, np.arange(sizes(x)[axis], dtype=np.int32)[::-1], axis=axis)
    return x


@rules(tfl.gather, opaque=True)
def gather_along_the_height(
    op: Operation, params: Value, positions: Value, axis: int, batch_dims: int
) -> Replacement:
    if batch_dims or is_per_axis(params) or (is_computed(positions) and positions.rank != 1):
        return None
    if fits(params) and is_computed(params) and fits(op.result) and not limits.gather(op):
        return None
    shape = sizes(params)
    axis %= len(shape)
    if count(positions) == 1 and not is_computed(positions):
        (position,) = entries(positions)
        if 0 <= position < shape[axis]:
            return reshape_to(cut(params, axis, position, 1), sizes(op.result))
    image = (math.prod(shape[:axis]), shape[axis], 1, math.prod(shape[axis + 1 :]))
    if (shape, axis, positions.rank) == (image, 1, 1):
        return None
    vector = reshape_to(positions, [count(positions)])
    return reshape_to(rebuild(op, reshape_to(params, image), vector, axis=1), sizes(op.result))


def _updated_range(op: Operation | None) -> tuple[int, range] | None:
    """The one axis along which an update at a known place is smaller, and what it covers."""
    if op is None or op.definition is not tfl.dynamic_update_slice or size_problem(op):
        return None
    x, update, starts = op.operands
    whole, part = sizes(x), sizes(update)
    axes = [axis for axis in range(len(whole)) if whole[axis] != part[axis]]
    if starts.constant is None or len(axes) != 1 or update.element is not x.element:
        return None
    (axis,) = axes
    start = min(max(entries(starts)[axis], 0), whole[axis] - part[axis])
    return axis, range(start, start + part[axis])


@rules(tfl.dynamic_update_slice, opaque=True)
def concatenate_the_updates(op: Operation) -> Replacement:
    """An unrolled loop fills its result step by step. The last step speaks for them all."""
    last, user = _updated_range(op), next(iter(op.result.users))
    goes_on = op.result.has_one_use and user.operands[0] is op.result and _updated_range(user)
    if last is None or goes_on:
        return None
    axis, x = last[0], op.result
    latest: dict[int, tuple[Value, int]] = {}
    while x.op and (found := _updated_range(x.op)) and found[0] == axis:
        x, update, _ = x.op.operands
        for position in found[1]:
            latest.setdefault(position, (update, found[1].start))
        if not x.has_one_use:
            break
    parts = []
    runs = itertools.groupby(range(sizes(x)[axis]), lambda position: latest.get(position, (x, 0)))
    for (source, start), run in runs:
        positions = list(run)
        parts.append(cut(source, axis, positions[0] - start, len(positions)))
    return tfl.concatenation(*parts, axis=axis) if len(parts) > 1 else parts[0]
