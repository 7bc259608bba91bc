"""Transposed convolutions as plain ones, which give the pixels of each output block as channels.

XNNPACK runs these faster, and takes them with dynamic sizes too. No tap of 0 is added, since that
would spread NaN.
"""

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tf.sizes import constant_target
from tflower.ir import Array, Const, Dense, Operation, Val, Value
from tflower.ir.dense import derive
from tflower.ir.types import ABSENT, F32
from tflower.passes.tfl.cpu.convolution import taps_at
from tflower.passes.tfl.cpu.padding import cropped
from tflower.passes.tfl.sizes import is_large
from tflower.passes.tfl.target import LITERT
from tflower.passes.tfl.weights import activation_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_TRANSPOSED = tfl.transpose_conv(Val.sizes, Const.w, Val.image, Val.bias)


def _offsets(op: Operation, w: Dense, bias: Value) -> Array | None:
    """The bias. None if the op is best left as it is."""
    if not (LITERT.accepts(op) and is_large(op.result)):
        return None
    if bias.element is ABSENT:
        return np.zeros(w.shape[0], np.float32)
    return None if bias.constant is None else bias.constant.array().ravel()


def _padded(image: Value, borders: list[tuple[int, int]]) -> Value:
    return tfl.pad(image, [(0, 0), *borders, (0, 0)]) if any(map(any, borders)) else image


@rules(_TRANSPOSED)
def convolve_for_all_sub_pixels(op: Operation, w: Dense, image: Value, bias: Value) -> Replacement:
    """For a window of whole blocks, where each pixel of a block has as many taps."""
    (outputs, height, width, inputs), offsets = w.shape, _offsets(op, w, bias)
    down, across = block = op.attrs["stride_h"], op.attrs["stride_w"]
    if offsets is None or across == 1 or down not in (1, across) or height % down or width % across:
        return None
    taps, is_same = (height // down, width // across), op.attrs["padding"] == "SAME"
    overhangs = [(count - 1) * side for count, side in zip(taps, block, strict=True)]
    axes = zip((image.shape or ())[1:3], block, overhangs, strict=True)
    sizes = tuple(size * side + (0 if is_same else overhang) for size, side, overhang in axes)
    if (op.result.shape or ())[1:3] != sizes or (is_same and any(n % 2 for n in overhangs)):
        return None

    def by_sub_pixel(weights: Array) -> Array:
        blocks = weights.reshape(outputs, taps[0], down, taps[1], across, inputs)
        return blocks[:, ::-1, :, ::-1].transpose(2, 4, 0, 1, 3, 5).reshape(-1, *taps, inputs)

    shape = (down * across * outputs, *taps, inputs)
    stacked = tfl.conv_2d(
        _padded(image, [(count - 1, count - 1) for count in taps]),
        derive(("by sub-pixel", block), by_sub_pixel, [w], F32, shape),
        np.tile(offsets, down * across),
        padding="VALID",
        **activation_of(op),
    )
    if down == across:
        whole = tfl.depth_to_space(stacked, block_size=across)
    else:
        *rows, columns, _ = stacked.shape or ()
        if not (target := constant_target((*rows, columns * across, outputs))):
            return None
        whole = tfl.reshape(stacked, target)
    return cropped(whole, [overhang // 2 if is_same else 0 for overhang in overhangs])


def _phases(size: int) -> list[tuple[range, tuple[int, int]]]:
    """For the even and the odd outputs along an axis: their taps, and the border that they need."""
    phases = []
    for centre in ((size - 2) // 2, (size - 2) // 2 + 1):
        taps = range(centre % 2, size, 2)
        phases.append((taps[::-1], ((taps[-1] - centre) // 2, (centre - taps[0]) // 2)))
    return phases


@rules(_TRANSPOSED)
def convolve_for_each_sub_pixel(op: Operation, w: Dense, image: Value, bias: Value) -> Replacement:
    """For any other window that doubles an image."""
    (_, height, width, _), offsets = w.shape, _offsets(op, w, bias)
    window, sizes = tfl.window_of(**op.attrs), tuple(2 * n for n in (image.shape or ())[1:3])
    if offsets is None or min(height, width) < 2 or (op.result.shape or ())[1:3] != sizes:
        return None
    if (window.strides, window.padding) != ((2, 2), "SAME"):
        return None
    parts = [
        tfl.conv_2d(
            _padded(image, [above, beside]),
            taps_at(w, rows, columns),
            offsets,
            padding="VALID",
            **activation_of(op),
        )
        for rows, above in _phases(height)
        for columns, beside in _phases(width)
    ]
    return tfl.depth_to_space(tfl.concatenation(*parts, axis=3), block_size=2)
