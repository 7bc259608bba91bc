"""The sliding windows of `convolution`, `reduce_window` and `select_and_scatter`."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tflower.dialects.stablehlo.padding import padded, spread_size
from tflower.ir import Array, Dense, InvalidOp, Shape, Size, dense
from tflower.ir.sizes import ceil_div
from tflower.ir.types import I64

Borders = Sequence[tuple[int, int]]


def padding_of(borders: Borders) -> Dense:
    return dense(np.array(borders, np.int64).reshape(len(borders), 2))


NO_PADDING = padding_of([])


def positive(values: tuple[int, ...], count: int, role: str) -> tuple[int, ...]:
    if len(values) != count or min(values, default=1) < 1:
        raise InvalidOp(f"its {role} must be {count} positive integers, not {list(values)}")
    return values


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
            positive(given or (1,) * count, count, name) for name, given in factors.items()
        )
        borders = [(before, after) for before, after in padding.array().tolist()]
        return Sliding(strides, of_input, of_window, borders or [(0, 0)] * count)

    def counts(self, sizes: Shape, taps: Shape) -> Shape:
        """How many places the window has along each axis."""
        return tuple(map(_count, sizes, taps, *self))

    def views(
        self, x: Array, fill: Array, taps: tuple[int, ...], around: int = 0
    ) -> Iterator[Array]:
        """For each tap in row-major order, the elements that it meets; none if there are none.

        `around` is the number of axes at each end that the window does not slide along.
        """
        counts: Any = self.counts(x.shape[around : x.ndim - around], taps)
        if 0 in counts:
            return
        none, whole = [0] * around, [slice(None)] * around
        low, high = ([*none, *(pair[side] for pair in self.borders), *none] for side in (0, 1))
        x = padded(x, fill, low, high, [*none, *(n - 1 for n in self.input_dilations), *none])
        for tap in np.ndindex(taps):
            axes = zip(tap, counts, self.strides, self.window_dilations, strict=True)
            places: Any = (*whole, *(slice(t * d, t * d + n * s, s) for t, n, s, d in axes), ...)
            yield x[places]


def _count(
    size: Size, taps: Size, stride: int, spread: int, dilation: int, border: tuple[int, int]
) -> Size:
    count = ceil_div(spread_size(size, spread - 1) - ((taps - 1) * dilation - sum(border)), stride)
    return max(count, 0) if isinstance(count, int) else count
