"""Depthwise convolutions for which XNNPACK has no fast kernel, as several for which it has."""

from functools import cache

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value
from tflower.ir.dense import derive
from tflower.ir.types import F32
from tflower.passes.tfl.activation import PLAIN
from tflower.passes.tfl.cpu.padding import cropped
from tflower.passes.tfl.target import LITERT
from tflower.passes.tfl.weights import activation_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_KERNEL_TAPS = (3, 4, 9, 25)
"""Of XNNPACK's depthwise kernels. A larger window runs as one matrix product for each channel."""
_COST_OF_A_PART = 12
"""In taps: its sum is written, read and added."""
_LONGEST_SIDE = 64
_FEWEST_CHANNELS = 8


def _halves(taps: range) -> list[tuple[range, range]]:
    """Ways to part taps so that each half is evenly spaced, and has the same centre."""
    if len(taps) < 3:
        return []
    ends = taps[1:-1], taps[:: len(taps) - 1]
    return [(taps[::2], taps[1::2]), ends] if len(taps) % 2 else [ends]


def _partings(rows: range, columns: range) -> list[list[tuple[range, range]]]:
    by_rows = [[(half, columns) for half in halves] for halves in _halves(rows)]
    return by_rows + [[(rows, half) for half in halves] for halves in _halves(columns)]


def _cost_of(grids: list[tuple[range, range]]) -> int:
    return sum(_cost(len(rows), len(columns)) for rows, columns in grids)


@cache
def _cost(height: int, width: int) -> int:
    if fitting := [taps for taps in _KERNEL_TAPS if taps >= height * width]:
        return fitting[0] + _COST_OF_A_PART
    return min(map(_cost_of, _partings(range(height), range(width))))


def _grids(rows: range, columns: range) -> list[tuple[range, range]]:
    if len(rows) * len(columns) <= _KERNEL_TAPS[-1]:
        return [(rows, columns)]
    return [grid for half in min(_partings(rows, columns), key=_cost_of) for grid in _grids(*half)]


def taps_at(w: Dense, rows: range, columns: range) -> Dense:
    shape = (w.shape[0], len(rows), len(columns), w.shape[3])
    return derive(("taps", rows, columns), lambda x: x[:, rows][:, :, columns], [w], F32, shape)


@rules(tfl.depthwise_conv_2d(Val.image, Const.w, Val.bias))
def split_wide_depthwise_window(op: Operation, image: Value, w: Dense, bias: Value) -> Replacement:
    """The sum of dilated windows that have one centre, which SAME then pads alike."""
    _, height, width, channels = w.shape
    if height * width <= _KERNEL_TAPS[-1] or max(height, width) > _LONGEST_SIDE:
        return None
    if channels < _FEWEST_CHANNELS or (image.shape or ())[-1:] != (channels,):
        return None
    if not LITERT.accepts(op):
        return None
    window = tfl.window_of(**op.attrs)
    terms: list[Value] = []
    for grid in _grids(range(height), range(width)):
        axes = list(zip(grid, window.dilations, window.strides, strict=True))
        gaps = [taps.step * gap if len(taps) > 1 else 1 for taps, gap, _ in axes]
        if window.padding == "VALID":
            source = cropped(image, [taps.start * gap for taps, gap, _ in axes])
        elif all((taps[-1] - taps[0]) * gap >= stride - 1 for taps, gap, stride in axes):
            source = image
        else:
            return None  # It would need a border of less than nothing.
        offsets = np.zeros(channels, np.float32) if terms else bias
        dilations = {"dilation_h_factor": gaps[0], "dilation_w_factor": gaps[1]}
        terms.append(op.rebuild(source, taps_at(w, *grid), offsets, **dilations, **PLAIN))
    total = tfl.add(sum(terms[1:-1], terms[0]), terms[-1], **activation_of(op))
    total.refine(op.result.shape)
    return total
