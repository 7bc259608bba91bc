"""Choosing an 8-bit range by its error: of rounding inside, and of clipping outside."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects.tfl.schemes import Range
from tflower.ir import Array
from tflower.passes.quantize.parameters import hull
from tflower.quantization.tensors import Observed

_SHARES = np.exp2(np.arange(-32, 17) / 16)
"""The candidates for each end, as multiples of the furthest value."""
_SAMPLES_PER_TAIL = 8
_STEPS = 255
_ON_GRID = 1e-3


class Part(NamedTuple):
    """`importance` says how much an error in each channel counts."""

    seen: Observed
    needed: Range
    limits: Range
    importance: Array


def best_range(parts: Sequence[Part]) -> Range:
    whole = hull([*(part.needed for part in parts), Range(0, 0)])
    limits = hull([*(part.limits for part in parts), Range(0, 0)])
    lows = np.minimum(-whole.low * _SHARES, -limits.low)
    highs = np.minimum(whole.high * _SHARES, limits.high)
    below = sum(_clipping(part, -1, lows) for part in parts)
    above = sum(_clipping(part, 1, highs) for part in parts)
    steps = np.add.outer(lows, highs) / _STEPS
    count = sum(float(part.seen.nonzero @ part.importance) for part in parts)
    errors = count * np.square(steps) / 12 + np.add.outer(below, above)
    low, high = np.unravel_index(errors.argmin(), errors.shape)
    return Range(-float(lows[low]), float(highs[high]))


def exact_range(seen: Observed) -> Range | None:
    """For values on a grid, as pixels and counts are: the finest range that rounds none of them."""
    values = np.unique(np.concatenate([seen.highs, seen.lows], dtype=float))
    values = np.union1d(values[np.isfinite(values)], 0)
    if len(values) < 2:
        return None
    span = values[-1] - values[0]
    count = round(span / np.diff(values).min())
    levels = values * count / span
    if count > _STEPS or abs(levels - np.rint(levels)).max() > _ON_GRID:
        return None
    whole = span / count / (_STEPS // count) * _STEPS
    return Range(values[0], values[0] + whole)


def _clipping(part: Part, side: int, ends: Array) -> Array:
    """The sum of the squares of what each of `ends` would cut off, below for a `side` of -1."""
    seen = part.seen
    extremes, furthest = (
        side * np.clip(table.astype(float), *part.limits)
        for table in ((seen.highs, seen.tops) if side > 0 else (seen.lows, seen.bottoms))
    )
    cut = _of_seen(extremes, part.importance, ends)
    if seen.rows > seen.filled:
        # Past the typical block's extreme, most of what is cut off would not be known.
        cut[ends < min(float(np.median(extremes[: seen.filled], 0).max()), ends[-1])] = np.inf
    if seen.has_peaks:  # A logit that goes further only makes a clear case clearer.
        return cut
    tail = furthest[: math.ceil((seen.samples - 1) / _SAMPLES_PER_TAIL) + 1]
    return np.asarray(cut + _of_unseen(tail, ends) @ part.importance)


def _of_seen(extremes: Array, importance: Array, ends: Array) -> Array:
    is_far = extremes > ends[0]
    order = extremes[is_far].argsort()
    values = extremes[is_far][order]
    weights = np.broadcast_to(importance, extremes.shape)[is_far][order]
    beyond = np.searchsorted(values, ends)
    count, total, squares = (
        np.append(np.cumsum((weights * values**power)[::-1])[::-1], 0)[beyond] for power in range(3)
    )
    return np.asarray(np.maximum(squares - 2 * ends * total + ends**2 * count, 0))


def _of_unseen(furthest: Array, ends: Array) -> Array:
    """By end and channel. Other samples will go further than these, in an exponential tail that
    is as long as these are far apart: it has no length if they pile up at a bound."""
    count, start = len(furthest) - 1, furthest[-1]
    length = np.maximum((furthest - start).sum(0) / max(count, 1), np.finfo(np.float32).tiny)
    gaps = ends[:, None] - start
    shares = np.exp(-np.maximum(gaps, 0) / length)
    return np.asarray(count * shares * ((np.maximum(-gaps, 0) + length) ** 2 + length**2))
