"""Convolutions for which XNNPACK has no fast kernel, as several for which it has."""

from functools import cache

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Array, Const, Dense, Operation, Val, Value
from tflower.ir.dense import derive
from tflower.ir.types import ABSENT, F32
from tflower.passes.tfl.activation import PLAIN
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


def _taps_at(w: Dense, rows: range, columns: range) -> Dense:
    shape = (1, len(rows), len(columns), w.shape[3])
    return derive(("taps", rows, columns), lambda x: x[:, rows][:, :, columns], [w], F32, shape)


def _cropped(image: Value, margins: list[int]) -> Value:
    if not any(margins):
        return image
    stops = [0, *(-margin for margin in margins), 0]
    whole = sum(1 << axis for axis, stop in enumerate(stops) if not stop)
    return tfl.strided_slice(image, [0, *margins, 0], stops, [1] * 4, end_mask=whole)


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
            source = _cropped(image, [taps.start * gap for taps, gap, _ in axes])
        elif all((taps[-1] - taps[0]) * gap >= stride - 1 for taps, gap, stride in axes):
            source = image
        else:
            return None  # It would need a border of less than nothing.
        offsets = np.zeros(channels, np.float32) if terms else bias
        dilations = {"dilation_h_factor": gaps[0], "dilation_w_factor": gaps[1]}
        terms.append(op.rebuild(source, _taps_at(w, *grid), offsets, **dilations, **PLAIN))
    total = tfl.add(sum(terms[1:-1], terms[0]), terms[-1], **activation_of(op))
    total.refine(op.result.shape)
    return total


@rules(tfl.transpose_conv(Val.sizes, Const.w, Val.image, Val.bias))
def transposed_as_sub_pixels(op: Operation, w: Dense, image: Value, bias: Value) -> Replacement:
    """One convolution gives all pixels of each block of the output, as channels.

    Only for a window of whole blocks. Another would need taps of 0, which spread NaN.
    """
    block, (outputs, height, width, inputs) = op.attrs["stride_h"], w.shape
    if block == 1 or op.attrs["stride_w"] != block or height % block or width % block:
        return None
    if not LITERT.accepts(op) or not (bias.element is ABSENT or bias.constant is not None):
        return None
    taps, is_same = (height // block, width // block), op.attrs["padding"] == "SAME"
    sides = zip((image.shape or ())[1:3], taps, strict=True)
    sizes = tuple((size if is_same else size + (count - 1)) * block for size, count in sides)
    overhangs = [(count - 1) * block if is_same else 0 for count in taps]
    if (op.result.shape or ())[1:3] != sizes or any(overhang % 2 for overhang in overhangs):
        return None

    def by_phase(weights: Array) -> Array:
        blocks = weights.reshape(outputs, taps[0], block, taps[1], block, inputs)
        return blocks[:, ::-1, :, ::-1].transpose(2, 4, 0, 1, 3, 5).reshape(-1, *taps, inputs)

    shape = (block * block * outputs, *taps, inputs)
    offsets = np.zeros(outputs, np.float32) if bias.constant is None else bias.constant.array()
    borders = [(0, 0), *((count - 1, count - 1) for count in taps), (0, 0)]
    phases = tfl.conv_2d(
        image if taps == (1, 1) else tfl.pad(image, borders),
        derive(("by phase", block), by_phase, [w], F32, shape),
        np.tile(offsets.ravel(), block * block),
        padding="VALID",
        **activation_of(op),
    )
    whole = tfl.depth_to_space(phases, block_size=block)
    return _cropped(whole, [overhang // 2 for overhang in overhangs])
