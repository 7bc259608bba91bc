"""Ops that move or reduce elements, at the ranks and in the forms that the delegate gets right."""

import itertools
import math

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Operation, Val, Value, is_static, one_of
from tflower.ir.types import F32
from tflower.passes.gpu import limits
from tflower.passes.gpu.slicing import cut
from tflower.passes.gpu.table import REDUCTIONS
from tflower.passes.gpu.tensors import (
    RANK,
    around,
    count,
    entries,
    fits,
    has_constants,
    is_computed,
    lifted,
    padded,
    resized,
    sizes,
)
from tflower.passes.tfl.rebuilding import rebuild, reshape_to, tiled_to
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
    return tiled_to(x, sizes(op.result))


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
    if not has_constants(op, x) or (2 <= len(sizes(x)) <= RANK and not limits.transpose(op)):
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


def borders_of(paddings: Value) -> list[tuple[int, int]]:
    amounts = entries(paddings)
    return list(zip(amounts[::2], amounts[1::2], strict=True))


@rules(tfl.mirror_pad, opaque=True)
def mirror_by_gathering(op: Operation, x: Value, paddings: Value) -> Replacement:
    if not has_constants(op, x) or not limits.reflection(op):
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
    if not has_constants(op, x) or (x.element is not op.result.element and not count(axes)):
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
    if not has_constants(op, x) or (x.rank == RANK and not limits.cumsum(op)):
        return None
    lines = around(x, entries(op.operands[1])[0] % len(sizes(x)))
    lines = tfl.reverse_v2(lines, [2]) if reverse else lines
    sums = tfl.cumsum(lines, 2)
    if exclusive:
        sums = cut(tfl.pad(sums, [(0, 0), (0, 0), (1, 0), (0, 0)]), 2, 0, sizes(lines)[2])
    return reshape_to(tfl.reverse_v2(sums, [2]) if reverse else sums, sizes(x))
