"""Resizing NHWC images, one axis after the other.

Positions are found in single precision and in TensorFlow's order: rounding decides which pixel is
nearest.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tflower.ir import Inferred, Value
from tflower.kernels.checks import as_shape, indices, of_rank, require
from tflower.kernels.toolkit import Tensor, Toolkit

_CUBIC_STEPS = 1024
"""TensorFlow takes the weights of a bicubic resize from a table with so many steps to a pixel."""
_LEAST_TOTAL = 1000 * 2.0**-126


def infer_resize(
    x: Value, size: Value, align_corners: bool = False, half_pixel_centers: bool = False
) -> Inferred:
    require(not (align_corners and half_pixel_centers), "cannot align both corners and centres")
    batch, _, _, channels = of_rank(x, 4, "image")
    sizes = indices(size, 2)
    require(0 not in sizes, "cannot resize to 0")
    return x.element, as_shape((batch, *sizes, channels))


class _Axis(NamedTuple):
    """The height or the width, with its sizes before and after."""

    do: Toolkit
    place: int
    old: Tensor
    new: Tensor

    @property
    def last(self) -> Tensor:
        return self.do.as_float(self.old - 1)

    def spans(self, align_corners: bool) -> tuple[Tensor, Tensor]:
        """The old and the new distance that correspond."""
        if not align_corners:
            return self.old, self.new
        corners = self.do.minimum(self.do.as_index(self.new - 1), 1)
        return self.do.as_index(self.old) - corners, self.do.as_index(self.new) - corners

    def scale(self, align_corners: bool) -> Tensor:
        old, new = map(self.do.as_float, self.spans(align_corners))
        return old / new

    def points(self, align_corners: bool, half_pixel_centers: bool) -> Tensor:
        return (self.do.count_to(self.new) + 0.5 * half_pixel_centers) * self.scale(align_corners)

    def pixels(self, x: Tensor, places: Tensor) -> Tensor:
        nearest = self.do.clip(self.do.as_index(places), 0, self.old - 1)
        return self.do.take(x, nearest, self.place)

    def lined_up(self, factors: Tensor) -> Tensor:
        for _ in range(3 - self.place):
            factors = self.do.expand_dims(factors, -1)
        return factors

    def weighted(self, pixels: Tensor, weights: Tensor) -> Tensor:
        """`weights` has a row for each new pixel."""
        return self.do.sum(pixels * self.lined_up(weights), self.place + 1)


def _axes(do: Toolkit, x: Tensor, size: Tensor) -> Iterator[_Axis]:
    for place, new in enumerate(do.entries(size, 2), 1):
        yield _Axis(do, place, do.sizes(x)[place], new)


def nearest(
    do: Toolkit, x: Tensor, size: Tensor, align_corners: bool, half_pixel_centers: bool
) -> Tensor:
    for axis in _axes(do, x, size):
        points = axis.points(align_corners, half_pixel_centers)
        places = do.floor(points)
        if align_corners:
            places = do.where(do.less(points - places, 0.5), places, places + 1)
        x = axis.pixels(x, places)
    return x


def bilinear(
    do: Toolkit, x: Tensor, size: Tensor, align_corners: bool, half_pixel_centers: bool
) -> Tensor:
    x = do.as_float(x)
    for axis in reversed(list(_axes(do, x, size))):  # In TensorFlow's order, for its last bits.
        points = axis.points(align_corners, half_pixel_centers) - 0.5 * half_pixel_centers
        below = do.floor(points)
        low, high = axis.pixels(x, below), axis.pixels(x, do.ceil(points))
        x = low + (high - low) * axis.lined_up(points - below)
    return x


def _cubic(do: Toolkit, x: Tensor, b: float, c: float) -> Tensor:
    """Mitchell and Netravali's family of filters."""
    near = (x * (2 - 1.5 * b - c) + (2 * b + c - 3)) * x * x + (1 - b / 3)
    far = ((x * (-b / 6 - c) + (b + 5 * c)) * x - (2 * b + 8 * c)) * x + (4 * b / 3 + 4 * c)
    return do.where(do.less(x, 1), near, do.where(do.less(x, 2), far, 0))


def _normalized(do: Toolkit, weights: Tensor) -> Tensor:
    total = do.sum(weights, 1, keepdims=True)
    return weights / do.where(do.less(do.absolute(total), _LEAST_TOTAL), 1, total)


def bicubic(
    do: Toolkit, x: Tensor, size: Tensor, align_corners: bool, half_pixel_centers: bool
) -> Tensor:
    """With half-pixel centres the filter is another, and what lies outside has no weight."""
    x, offsets = do.as_float(x), do.count_to(4) - 1
    for axis in _axes(do, x, size):
        points = axis.points(align_corners, half_pixel_centers) - 0.5 * half_pixel_centers
        points = do.expand_dims(points, 1)
        below = do.floor(points)
        fraction = do.rint((points - below) * _CUBIC_STEPS) / _CUBIC_STEPS
        places = below + offsets
        weights = _cubic(
            do, do.absolute(offsets - fraction), 0, 0.5 if half_pixel_centers else 0.75
        )
        if half_pixel_centers:
            is_inside = do.equal(do.clip(places, 0, axis.last), places)
            weights = _normalized(do, do.where(is_inside, weights, 0))
        x = axis.weighted(axis.pixels(x, places), weights)
    return x


def area(do: Toolkit, x: Tensor, size: Tensor, align_corners: bool) -> Tensor:
    """Each old pixel counts by how much of it a new one covers."""
    x = do.as_float(x)
    for axis in _axes(do, x, size):
        (old, new), scale = axis.spans(align_corners), axis.scale(align_corners)
        numbers = do.expand_dims(do.count_to(axis.new), 1)
        start, end = numbers * scale, (numbers + 1) * scale
        places = do.floor(start) + do.count_to(do.floor_divide(old - 1, new) + 2)
        is_within = do.logical_and(do.less(places, start), do.less(end, places + 1))
        covered = do.where(
            is_within, scale, do.minimum(places + 1, end) - do.maximum(places, start)
        )
        pixels = do.where(axis.lined_up(do.less(places, end)), axis.pixels(x, places), 0)
        x = axis.weighted(pixels, covered / scale)
    return x


def _lanczos(radius: int) -> Callable[[Toolkit, Tensor], Tensor]:
    def weigh(do: Toolkit, x: Tensor) -> Tensor:
        angle = do.maximum(x, 1e-3) * math.pi
        wave = do.sin(angle) * do.sin(angle / radius) * radius / (angle * angle)
        return do.where(do.less_equal(x, 1e-3), 1, do.where(do.less_equal(x, radius), wave, 0))

    return weigh


def _box(do: Toolkit, x: Tensor) -> Tensor:
    return (do.as_float(do.less(x, 0.5)) + do.as_float(do.less_equal(x, 0.5))) * 0.5


FILTERS: dict[str, tuple[float, Callable[[Toolkit, Tensor], Tensor]]] = {
    **{f"lanczos{radius}": (radius, _lanczos(radius)) for radius in (1, 3, 5)},
    "gaussian": (1.5, lambda do, x: do.where(do.less(x, 1.5), do.exp(x * x * -2), 0)),
    "box": (1, _box),
    "triangle": (1, lambda do, x: do.maximum(-x + 1, 0)),
    "keyscubic": (2, lambda do, x: _cubic(do, x, 0, 0.5)),
    "mitchellcubic": (2, lambda do, x: _cubic(do, x, 1 / 3, 1 / 3)),
}
"""The radius of each, and its weight at a distance."""


def scale_and_translate(
    do: Toolkit,
    x: Tensor,
    size: Tensor,
    scale: Tensor,
    shift: Tensor,
    kernel_type: str,
    antialias: bool,
    scale_is_ratio: bool = False,
) -> Tensor:
    """A new pixel whose centre is outside the old image is 0.

    If the scale is the ratio of the sizes, integers tell how many old pixels a new one can reach.
    """
    x, one, (radius, weigh) = do.as_float(x), do.as_float(1), FILTERS[kernel_type.lower()]
    for axis, factor, by in zip(
        _axes(do, x, size), do.unstack(scale, 2), do.unstack(shift, 2), strict=True
    ):
        step, length = one / factor, do.as_float(axis.old)
        stretch = do.maximum(step, 1) if antialias else one
        reach = stretch * radius
        centres = do.expand_dims(do.count_to(axis.new) + 0.5, 1) * step - step * by
        first = do.clip(do.ceil(centres - reach - 0.5), 0, axis.last)
        last = do.clip(do.floor(centres + reach - 0.5), 0, axis.last)
        if not antialias:
            taps = int(2 * radius) + 1
        elif scale_is_ratio:
            longer = do.maximum(do.as_index(axis.old), axis.new)
            taps = do.minimum(do.floor_divide(longer * int(2 * radius), axis.new) + 2, axis.old)
        else:
            taps = do.as_index(do.minimum(do.ceil(reach) * 2 + 1, length))
        places = first + do.count_to(taps)
        weights = weigh(do, do.absolute((places + 0.5 - centres) * (one / stretch)))
        counts = do.logical_and(
            do.less_equal(places, last), do.equal(do.clip(centres, 0, length), centres)
        )
        x = axis.weighted(axis.pixels(x, places), _normalized(do, do.where(counts, weights, 0)))
    return x
