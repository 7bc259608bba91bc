"""Choosing a range by the error it would cause: of rounding inside, and of clipping outside."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects.tfl.schemes import Range
from tflower.ir import Array
from tflower.passes.quantize.parameters import hull
from tflower.quantization.tensors import Observed

_SHARES = np.exp2(np.arange(-32, 17) / 16)
"""The candidates for each end, as multiples of the furthest value."""
_FURTHEST = 8
_TAIL = np.arange(0.125, 12, 0.25)
_TAIL_SHARES = np.exp(-_TAIL) / np.exp(-_TAIL).sum()
_STEPS = {8: 255, 16: 32767}
_ON_GRID = 1e-3


class Part(NamedTuple):
    """`importance` says how much an error in each channel counts."""

    seen: Observed
    needed: Range
    limits: Range
    importance: Array


def best_range(parts: Sequence[Part], bits: int) -> Range:
    whole = hull([*(part.needed for part in parts), Range(0, 0)])
    limits = hull([*(part.limits for part in parts), Range(0, 0)])
    lows = np.minimum(-whole.low * _SHARES, -limits.low)
    highs = np.minimum(whole.high * _SHARES, limits.high)
    below = sum(_clipping(-part.seen.lows, -part.limits.low, part, lows) for part in parts)
    above = sum(_clipping(part.seen.highs, part.limits.high, part, highs) for part in parts)
    steps = (np.add if bits == 8 else np.maximum).outer(lows, highs) / _STEPS[bits]
    count = sum(float(part.seen.nonzero @ part.importance) for part in parts)
    errors = count * np.square(steps) / 12 + np.add.outer(below, above)
    low, high = np.unravel_index(errors.argmin(), errors.shape)
    return Range(-float(lows[low]), float(highs[high]))


def exact_range(seen: Observed, bits: int) -> Range | None:
    """For values on a grid, as pixels and counts are: the finest range that rounds none of them."""
    values = np.unique(np.concatenate([seen.highs, seen.lows], dtype=float))
    values = np.union1d(values[np.isfinite(values)], 0)
    if len(values) < 2:
        return None
    span = values[-1] - values[0] if bits == 8 else abs(values).max()
    count = round(span / np.diff(values).min())
    levels = values * count / span
    if count > _STEPS[bits] or abs(levels - np.rint(levels)).max() > _ON_GRID:
        return None
    whole = span / count / (_STEPS[bits] // count) * _STEPS[bits]
    return Range(values[0], values[0] + whole) if bits == 8 else Range(-whole, whole)


def _clipping(extremes: Array, limit: float, part: Part, ends: Array) -> Array:
    """The sum of the squares of what each of `ends` would cut off."""
    is_far = extremes > 0
    if not is_far.any():
        return np.zeros(len(ends))
    order = extremes[is_far].argsort()
    values = np.minimum(extremes[is_far][order].astype(float), limit)
    weights = np.broadcast_to(part.importance, extremes.shape)[is_far][order]
    values, weights = _with_tail(values, weights)
    values = np.minimum(values, limit)
    beyond = np.searchsorted(values, ends)
    count, total, squares = (
        np.append(np.cumsum((weights * values**power)[::-1])[::-1], 0)[beyond] for power in range(3)
    )
    cut: Array = np.maximum(squares - 2 * ends * total + ends**2 * count, 0)
    if part.seen.rows > len(extremes):
        # Past the typical block's extreme, most of what is cut off would not be known.
        known = min(float(np.median(extremes, 0).max()), limit)
        cut[ends < min(known, ends[-1])] = np.inf
    return cut


def _with_tail(values: Array, weights: Array) -> tuple[Array, Array]:
    """Other samples will go further than these. So the last few values give way to an exponential
    tail, which is as long as they are far apart: it has no length if they pile up at a bound."""
    kept = max(len(values) - _FURTHEST, 1)
    start, furthest = values[kept - 1], values[kept:]
    length = furthest.mean() - start if furthest.size else start / 2
    shares = weights[min(kept, len(weights) - 1) :].sum() * _TAIL_SHARES
    return np.append(values[:kept], start + length * _TAIL), np.append(weights[:kept], shares)
