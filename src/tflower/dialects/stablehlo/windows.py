"""The sliding windows of `convolution` and `reduce_window`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects.stablehlo.padding import padded, spread_size
from tflower.ir import Array, Dense, InvalidOp, Shape, Size, dense
from tflower.ir.sizes import ceil_div
from tflower.ir.types import I64
from tflower.kernels.checks import integers

Borders = Sequence[tuple[int, int]]


def padding_of(borders: Borders) -> Dense:
    return dense(np.array(borders, np.int64).reshape(len(borders), 2))


NO_PADDING = padding_of([])


class Sliding(NamedTuple):
    """An entry for each axis that the window slides along."""

    strides: tuple[int, ...]
    input_dilations: tuple[int, ...]
    window_dilations: tuple[int, ...]
    borders: Borders

    @staticmethod
    def of(count: int, padding: Dense, **factors: tuple[int, ...]) -> "Sliding":
        """`factors` are the attributes for the first three fields. Any may be left empty."""
        if padding != NO_PADDING and (padding.shape != (count, 2) or padding.element is not I64):
            given = f"{padding.element} {list(padding.shape)}"
            raise InvalidOp(f"its padding must be i64 [{count}, 2], but is {given}")
        strides, of_input, of_window = (
            integers(given or (1,) * count, count, 1, name) for name, given in factors.items()
        )
        borders = [(before, after) for before, after in padding.array().tolist()]
        return Sliding(strides, of_input, of_window, borders or [(0, 0)] * count)

    def counts(self, sizes: Shape, taps: Shape) -> Shape:
        """How many places the window has along each axis."""
        return tuple(map(_count, sizes, taps, *self))

    def padded(self, x: Array, fill: Array, around: int = 0) -> Array:
        """`around` is the number of axes at each end that the window does not slide along."""
        none = [0] * around
        low, high = ([*none, *(pair[side] for pair in self.borders), *none] for side in (0, 1))
        return padded(x, fill, low, high, [*none, *(n - 1 for n in self.input_dilations), *none])


def _count(
    size: Size, taps: Size, stride: int, spread: int, dilation: int, border: tuple[int, int]
) -> Size:
    count = ceil_div(spread_size(size, spread - 1) - ((taps - 1) * dilation - sum(border)), stride)
    return max(count, 0) if isinstance(count, int) else count
