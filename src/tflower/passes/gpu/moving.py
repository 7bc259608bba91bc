"""Ops that move or reduce elements, at the ranks and in the forms that the delegate gets right."""

import itertools
import math

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.quantization import is_per_axis
from tflower.ir import Operation, Val, Value, is_static, one_of
from tflower.ir.types import F32
from tflower.kernels.slicing import slice_steps
from tflower.passes.gpu import limits
from tflower.passes.gpu.table import REDUCTIONS, size_problem
from tflower.passes.gpu.tensors import (
    RANK,
    around,
    count,
    entries,
    fits,
    is_computed,
    lifted,
    padded,
    resized,
    sizes,
)
from tflower.passes.tfl.rebuilding import rebuild, reshape_to
from tflower.passes.tfl.replacing import in_place_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)
tidying = RuleSet(tfl.DIALECT)
"""For any op. Reshapes cancel, and with them go the tensors that have too many axes, or none."""

MOVES = (
    *(tfl.reshape, tfl.squeeze, tfl.expand_dims, tfl.transpose, tfl.tile, tfl.broadcast_to),
    *(tfl.slice_, tfl.strided_slice, tfl.split, tfl.split_v, tfl.unpack, tfl.reverse_v2),
    *(tfl.concatenation, tfl.pack, tfl.pad, tfl.gather),
)
"""Their results are elements of their data, or zeros."""


def _has_constants(op: Operation, data: Value) -> bool:
    """Whether all operands but the data are constants, and the data may be reshaped."""
    others = (x for x in op.operands if x is not data)
    return all(x.constant is not None for x in others) and not is_per_axis(data)


def cut(x: Value, axis: int, start: int, size: int) -> Value:
    shape = sizes(x)
    begin = resized((0,) * len(shape), axis, start)
    return x if size == shape[axis] else tfl.slice_(x, begin, resized(shape, axis, size))


@tidying(tfl.reshape(tfl.reshape(Val.source, Val.first), Val.second), opaque=True)
def reshape_once(op: Operation, source: Value) -> Replacement:
    is_same = source.element is op.result.element and is_static(source.shape)
    return reshape_to(source, sizes(op.result)) if is_same else None


@rules(one_of(tfl.squeeze, tfl.expand_dims, tfl.reshape)(), opaque=True)
def reshape_to_known_sizes(op: Operation, x: Value) -> Replacement:
    is_plain = op.definition is tfl.reshape and not is_computed(op.operands[1])
    if (is_plain and x.shape != op.result.shape) or x.element is not op.result.element:
        return None
    return reshape_to(x, sizes(op.result))


@rules(tfl.broadcast_to, opaque=True)
def repeat_by_tiling(op: Operation, x: Value) -> Replacement:
    wanted = sizes(op.result)
    shape = padded(sizes(x), len(wanted))
    multiples = [whole // part for whole, part in zip(wanted, shape, strict=True)]
    aligned = reshape_to(x, shape)
    return aligned if shape == wanted else tfl.tile(aligned, multiples)


@rules(tfl.tile, opaque=True)
def tile_each_axis(op: Operation, x: Value) -> Replacement:
    if fits(x) and not is_computed(op.operands[1]):
        return None
    for axis, size in enumerate(sizes(op.result)):
        shape = sizes(x)
        if size != shape[axis]:
            tiled = tfl.tile(around(x, axis), [1, 1, size // shape[axis], 1])
            x = reshape_to(tiled, resized(shape, axis, size))
    return x


@rules(tfl.transpose, opaque=True)
def transpose_runs_of_axes(op: Operation, x: Value, perm: Value) -> Replacement:
    if not _has_constants(op, x) or (2 <= len(sizes(x)) <= RANK and not limits.transpose(op)):
        return None
    shape = sizes(x)
    waiting = [axis for axis, size in enumerate(shape) if size > 1]
    order = [axis % len(shape) for axis in entries(perm) if shape[axis] > 1]
    # Axes that stay neighbours move as one.
    steps = itertools.groupby(enumerate(order), lambda pair: waiting.index(pair[1]) - pair[0])
    runs = [[axis for _, axis in run] for _, run in steps]
    lengths = {run[0]: math.prod(shape[axis] for axis in run) for run in runs}
    wanted, left, done = list(lengths), sorted(lengths), 1
    while wanted != left and len(left) + (done > 1) > RANK:  # Bring the next run to the front.
        place = left.index(wanted.pop(0))
        before, length = math.prod(map(lengths.__getitem__, left[:place])), lengths[left.pop(place)]
        if place:
            x = tfl.transpose(tfl.reshape(x, [done, before, length, -1]), [0, 2, 1, 3])
        done *= length
    if wanted != left:
        outer = [done] * (done > 1)
        image = padded((*outer, *(lengths[run] for run in left)))
        kept = RANK - len(left)
        axes = [*range(kept), *(kept + left.index(run) for run in wanted)]
        x = tfl.transpose(reshape_to(x, image), axes)
    return reshape_to(x, sizes(op.result))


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
    if offset or not _has_constants(op, x):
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
    if x.rank in (3, RANK) or not _has_constants(op, x):
        return None
    bounds = zip(entries(begin), sizes(op.result), strict=True)
    return _sliced(x, [range(start, start + size) for start, size in bounds])


@rules(one_of(tfl.split, tfl.split_v, tfl.unpack)(), opaque=True)
def slice_each_part(op: Operation, x: Value) -> Replacement:
    """The delegate has UNPACK, but LiteRT's own check of compatibility does not."""
    is_unpacked = op.definition is tfl.unpack
    if not _has_constants(op, x) or (fits(x) and not is_unpacked and not limits.split(op)):
        return None
    named = op.definition.named_operands(op.operands)
    axis = (op.attrs["axis"] if is_unpacked else entries(named["axis"])[0]) % len(sizes(x))
    lengths = [1 if is_unpacked else sizes(part)[axis] for part in op.results]
    starts = itertools.accumulate(lengths, initial=0)
    return [
        reshape_to(cut(x, axis, start, length), sizes(part)) if part.users else None
        for part, start, length in zip(op.results, starts, lengths, strict=False)
    ]


@rules(tfl.pack, opaque=True)
def concatenate_with_a_new_axis(op: Operation, axis: int) -> Replacement:
    axis %= len(sizes(op.result))
    layers = [reshape_to(x, resized(sizes(op.result), axis, 1)) for x in op.operands]
    return in_place_of(op, tfl.concatenation, *layers, axis=axis)


@rules(tfl.concatenation, opaque=True)
def concatenate_images(op: Operation, axis: int) -> Replacement:
    rank = len(sizes(op.result))
    if rank <= RANK and not limits.concatenation(op):
        return None
    if rank > RANK:
        joined = rebuild(op, *(around(x, axis % rank) for x in op.operands), axis=2)
    else:
        joined = rebuild(op, *map(lifted, op.operands), axis=axis % rank + RANK - rank)
    return reshape_to(joined, sizes(op.result))


@rules(tfl.reverse_v2, opaque=True)
def reverse_by_gathering(op: Operation, x: Value, axes: Value) -> Replacement:
    if not _has_constants(op, x):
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


def borders_of(paddings: Value) -> list[tuple[int, int]]:
    amounts = entries(paddings)
    return list(zip(amounts[::2], amounts[1::2], strict=True))


@rules(tfl.mirror_pad, opaque=True)
def mirror_by_gathering(op: Operation, x: Value, paddings: Value) -> Replacement:
    if not _has_constants(op, x) or not limits.reflection(op):
        return None
    for axis, border in enumerate(borders_of(paddings)):
        if any(border):
            positions = np.pad(np.arange(sizes(x)[axis], dtype=np.int32), border, "symmetric")
            x = tfl.gather(x, positions, axis=axis)
    return x


@rules(one_of(tfl.pad, tfl.padv2, tfl.mirror_pad)(), opaque=True)
def pad_an_image(op: Operation, x: Value, paddings: Value) -> Replacement:
    if x.rank == RANK or paddings.constant is None:
        return None
    borders, fill, none = borders_of(paddings), op.operands[2:], (0, 0)
    if len(borders) < RANK:
        amounts = [none] * (RANK - len(borders)) + borders
        return reshape_to(rebuild(op, lifted(x), amounts, *fill), sizes(op.result))
    for axis, border in enumerate(borders):
        if any(border):
            wider = rebuild(op, around(x, axis), [none, none, border, none], *fill)
            x = reshape_to(wider, resized(sizes(x), axis, sizes(op.result)[axis]))
    return x


@rules(tfl.padv2)
def concatenate_the_fill(op: Operation, x: Value, paddings: Value, fill: Value) -> Replacement:
    if paddings.constant is None or not limits.fill_value(op):
        return None
    for axis, border in enumerate(borders_of(paddings)):
        before, after = (
            [tfl.broadcast_to(reshape_to(fill, ()), resized(sizes(x), axis, size))] if size else []
            for size in border
        )
        x = tfl.concatenation(*before, x, *after, axis=axis) if any(border) else x
    return x


@rules(one_of(*REDUCTIONS, tfl.mean)(), opaque=True)
def reduce_and_then_reshape(op: Operation, x: Value, axes: Value) -> Replacement:
    if not _has_constants(op, x) or (x.element is not op.result.element and not count(axes)):
        return None
    is_plain = fits(x) and fits(op.result) and count(axes)
    if is_plain and not (op.definition is tfl.mean and limits.mean(op)):
        return None
    shape = sizes(x)
    chosen = sorted({axis % len(shape) for axis in entries(axes)}) if shape else []
    if fits(x) and chosen:
        return reshape_to(rebuild(op, x, chosen, keep_dims=True), sizes(op.result))
    if x.element is not F32 and len(chosen) != 1:  # The steps between would have no scale.
        return None
    for axis in chosen:
        reduced = rebuild(op, around(x, axis), [2], keep_dims=True)
        x = reshape_to(reduced, resized(sizes(x), axis, 1))
    return reshape_to(x, sizes(op.result))


@rules(tfl.cumsum)
def accumulate_forwards(op: Operation, x: Value, exclusive: bool, reverse: bool) -> Replacement:
    if not _has_constants(op, x) or (x.rank == RANK and not limits.cumsum(op)):
        return None
    lines = around(x, entries(op.operands[1])[0] % len(sizes(x)))
    lines = tfl.reverse_v2(lines, [2]) if reverse else lines
    sums = tfl.cumsum(lines, 2)
    if exclusive:
        sums = cut(tfl.pad(sums, [(0, 0), (0, 0), (1, 0), (0, 0)]), 2, 0, sizes(lines)[2])
    return reshape_to(tfl.reverse_v2(sums, [2]) if reverse else sums, sizes(x))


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
