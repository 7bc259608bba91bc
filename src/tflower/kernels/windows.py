"""The sliding windows of convolution and pooling, between the batch and the channels."""

import math
from typing import Any, NamedTuple

import numpy as np

from tflower.ir import Array, InvalidOp, Shape, Size
from tflower.ir.sizes import ceil_div

Borders = tuple[tuple[int, int], ...]

_MOST_GROWTH = 256
_SMALL_INPUT = 1024


class Window(NamedTuple):
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    padding: str | Borders
    """SAME, VALID, or the amounts before and after each axis."""

    def output_sizes(self, sizes: Shape, taps: Shape) -> Shape:
        axes = enumerate(zip(sizes, taps, strict=True))
        return tuple([self._output_size(axis, size, count) for axis, (size, count) in axes])

    def borders(self, sizes: tuple[int, ...], taps: tuple[int, ...]) -> Borders:
        if not isinstance(self.padding, str):
            return self.padding
        if self.padding == "VALID":
            return ((0, 0),) * len(sizes)
        axes = zip(sizes, taps, self.strides, self.dilations, strict=True)
        totals = [max(0, (k - 1) * d - (size - 1) % stride) for size, k, stride, d in axes]
        return tuple((total // 2, total - total // 2) for total in totals)

    def places(self, tap: tuple[int, ...], counts: Shape) -> tuple[slice, ...]:
        """The index of the padded input's elements that one tap meets."""
        axes = zip(tap, counts, self.strides, self.dilations, strict=True)
        return (slice(None), *(slice(t * d, t * d + n * s, s) for t, n, s, d in axes))

    def pad(self, x: Array, taps: tuple[int, ...], fill: Any = 0) -> Array:
        """Raises InvalidOp for a window that dwarfs the input, which one attribute can ask for."""
        borders = ((0, 0), *self.borders(x.shape[1:-1], taps), (0, 0))
        size = math.prod(n + sum(border) for n, border in zip(x.shape, borders, strict=True))
        if size > _MOST_GROWTH * max(x.size, _SMALL_INPUT):
            raise InvalidOp("its window is too large to evaluate")
        return np.pad(x, borders, constant_values=fill)

    def views(self, x: Array, taps: tuple[int, ...], fill: Any = 0) -> dict[Any, Array]:
        """For each tap, the input elements that it meets, in the shape of the output."""
        counts = self.output_sizes(x.shape[1:-1], taps)
        padded = self.pad(x, taps, fill)
        return {tap: padded[self.places(tap, counts)] for tap in np.ndindex(taps)}

    def _output_size(self, axis: int, size: Size, taps: Size) -> Size:
        stride = self.strides[axis]
        if self.padding == "SAME":
            return ceil_div(size, stride)
        border = 0 if isinstance(self.padding, str) else sum(self.padding[axis])
        count = ceil_div(size - ((taps - 1) * self.dilations[axis] - border), stride)
        if isinstance(count, int) and count < 0:
            raise InvalidOp(f"its window of {taps} does not fit in a size of {size}")
        return count
