"""Pooling of NHWC inputs."""

from functools import reduce

import numpy as np

from tflower.ir import Array, Shape
from tflower.kernels.reduction import extreme
from tflower.kernels.windows import Window


def pool_shape(x: Shape, taps: tuple[int, ...], window: Window) -> Shape:
    return (x[0], *window.output_sizes(x[1:-1], taps), x[-1])


def max_pool(x: Array, taps: tuple[int, ...], window: Window) -> Array:
    return reduce(np.maximum, window.views(x, taps, extreme(x.dtype, largest=False)).values())


def places_of_maxima(x: Array, taps: tuple[int, ...], window: Window) -> Array:
    """In the flattened input. The first of equals wins, and a NaN only where it comes first."""
    values = x.ravel()

    def better(best: Array, other: Array) -> Array:
        return np.where((other >= 0) & ((best < 0) | (values[other] > values[best])), other, best)

    return reduce(better, window.views(np.arange(x.size).reshape(x.shape), taps, -1).values())


def average_pool(x: Array, taps: tuple[int, ...], window: Window) -> Array:
    """The padding does not count towards the average."""
    total, count = (
        reduce(np.add, window.views(values, taps).values())
        for values in (x.astype(float), np.ones(x.shape))
    )
    return total / count


def l2_pool(x: Array, taps: tuple[int, ...], window: Window) -> Array:
    roots: Array = np.sqrt(average_pool(np.square(x.astype(float)), taps, window))
    return roots
