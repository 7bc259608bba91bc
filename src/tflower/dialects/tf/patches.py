"""Ops that take a window of cells at each place of an image or a volume."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.layout import CHANNELS_LAST, window_of
from tflower.ir import Array, Inferred, Semantics, Value
from tflower.ir.sizes import product
from tflower.kernels.checks import (
    REALS,
    equal_size,
    integers,
    of_rank,
    only_for,
    require,
    same_element,
)
from tflower.kernels.elementwise import for_elements
from tflower.kernels.reduction import finite_extreme
from tflower.kernels.windows import Window


def patch_window(
    rank: int,
    strides: Sequence[int],
    padding: str,
    rates: Sequence[int] | None = None,
    **attrs: Any,
) -> Window:
    ones = (1,) * rank
    return window_of(
        ksize=attrs.get("ksizes", ones),
        strides=strides,
        dilations=ones if rates is None else integers(rates, rank, 1, "rates"),
        padding=padding,
        data_format=CHANNELS_LAST[rank],
    )


def _infer_patches(rank: int, x: Value, **attrs: Any) -> Inferred:
    require(x.element.is_number, f"does not take {x.element}")
    batch, *sizes, channels = of_rank(x, rank, "input")
    window, taps = patch_window(rank, **attrs), attrs["ksizes"][1:-1]
    return x.element, (batch, *window.output_sizes(tuple(sizes), taps), channels * product(taps))


def _patches(x: Array, **attrs: Any) -> Array:
    views = patch_window(x.ndim, **attrs).views(x, attrs["ksizes"][1:-1])
    return np.concatenate(list(views.values()), -1)


def _volume_patches(x: Array, **attrs: Any) -> Array:
    """Unlike other ops, SAME centres the windows also where they leave cells over."""
    if attrs["padding"] == "SAME":
        axes = zip(x.shape, attrs["ksizes"], attrs["strides"], strict=True)
        x = x[tuple(slice(max((n - 1) % stride + 1 - k, 0) // 2, None) for n, k, stride in axes)]
    return _patches(x, **attrs)


def _infer_dilation(x: Value, weights: Value, **attrs: Any) -> Inferred:
    batch, *sizes, channels = of_rank(x, 4, "input")
    *taps, depth = of_rank(weights, 3, "filter")
    require(0 not in taps, "has an empty filter")
    spatial = patch_window(4, **attrs).output_sizes(tuple(sizes), tuple(taps))
    channels = equal_size(channels, depth, "the channels of the input and the filter")
    return same_element(x, weights), (batch, *spatial, channels)


def _dilation(x: Array, weights: Array, **attrs: Any) -> Array:
    """The border and NaN take no part."""
    window, taps = patch_window(4, **attrs), weights.shape[:2]
    lowest = finite_extreme(x.dtype, largest=False)
    inside = window.views(np.ones(x.shape, bool), taps, False)
    sums = (
        np.where(inside[tap], view + weights[tap], lowest)
        for tap, view in window.views(x, taps).items()
    )
    return reduce(
        lambda best, new: np.where(new > best, new, best), sums, np.asarray(lowest, x.dtype)
    )


_WINDOW: dict[str, Any] = {"strides": tuple, "padding": str}

ExtractImagePatches = declare(
    "ExtractImagePatches",
    "x",
    Semantics(partial(_infer_patches, 4), _patches),
    ksizes=tuple,
    rates=tuple,
    **_WINDOW,
)
ExtractVolumePatches = declare(
    "ExtractVolumePatches",
    "x",
    Semantics(partial(_infer_patches, 5), _volume_patches),
    ksizes=tuple,
    **_WINDOW,
)
Dilation2D = declare(
    "Dilation2D",
    "x weights",
    for_elements(
        lambda e: e.is_float or e.is_integer, only_for(REALS, Semantics(_infer_dilation, _dilation))
    ),
    rates=tuple,
    **_WINDOW,
)
