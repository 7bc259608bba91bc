"""Choosing a range by the error it would cause: of rounding inside, and of clipping outside."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects.tfl.schemes import Range
from tflower.ir import Array
from tflower.passes.quantize.parameters import hull
from tflower.quantization.tensors import Observed

_SHARES = np.geomspace(1 / 4, 2, 49)
"""The candidates for each end, as multiples of the furthest value."""
T = {"clip": 4.0, "spread": 0.1}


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
    steps = np.add.outer(lows, highs) / 255 if bits == 8 else np.maximum.outer(lows, highs) / 32767
    count = sum(float(part.seen.nonzero @ part.importance) for part in parts)
    errors = count * np.square(steps) / 12 + T["clip"] * np.add.outer(below, above)
    low, high = np.unravel_index(errors.argmin(), errors.shape)
    return Range(-float(lows[low]), float(highs[high]))


def _clipping(extremes: Array, limit: float, part: Part, ends: Array) -> Array:
    """The sum of the squares of what each of `ends` would cut off."""
    is_far = extremes > ends[0] / 2
    values = extremes[is_far].astype(float)
    weights = np.broadcast_to(part.importance, extremes.shape)[is_far]
    if not values.size:
        return np.zeros(len(ends))
    # Other samples will be a little larger or smaller than these.
    top = ends[0] / _SHARES[0]
    bins = np.rint(np.log2(np.minimum(values, max(limit, top)) / top) * 64).astype(int)
    first = bins.min()
    counts = np.bincount(bins - first, weights)
    centres = top * np.exp2((np.arange(len(counts)) + first) / 64)
    z = np.linspace(-3, 3, 13)
    p = np.exp(-z * z / 2)
    spread = np.minimum(np.outer(centres, np.exp(z * T["spread"])).ravel(), limit)
    cut = np.square(np.maximum(spread - ends[:, None], 0)) @ np.outer(counts, p / p.sum()).ravel()
    if part.seen.rows > len(extremes):
        # Past the typical block's extreme, most of what is cut off would not be known.
        known = min(float(np.median(extremes, 0).max()), limit)
        cut[ends < min(known, ends[-1])] = np.inf
    return np.asarray(cut)
