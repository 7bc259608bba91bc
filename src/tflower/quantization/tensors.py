"""What is kept of one tensor's values, in memory that does not grow with the samples."""

import math
from copy import copy
from typing import Self

import numpy as np

from tflower.dialects.tfl.schemes import Range
from tflower.ir import Array, Value

_KEPT = 1 << 13
"""Elements in each table."""
_MOST_BLOCKS = 256
_MASKED = -1e3
_ENOUGH_ROWS = 32
_FURTHEST_SAMPLES = 4


class Observed:
    """A tensor is seen as rows of its last axis, which are dealt in turn into blocks.

    `highs` and `lows` have each block's extremes, by channel. Values that are worth clipping are
    rare, so nearly all of them are some block's extreme. The rows of one sample are alike, so they
    do not tell how far other samples will go. `tops` and `bottoms` do: they have the extremes of
    the few furthest samples, in order.
    """

    def __init__(self, value: Value) -> None:
        last = value.shape[-1] if value.shape else 1
        self.channels = last if isinstance(last, int) and last else 1
        blocks = min(1 << (_KEPT // 2 // self.channels).bit_length(), _MOST_BLOCKS)
        self.rows = self._dealt = 0
        self.highs = np.full((blocks, self.channels), -np.inf, np.float32)
        self.lows = -self.highs
        self.samples = 0
        self.tops = self.bottoms = np.empty((0, self.channels), np.float32)
        self.origin = np.zeros(self.channels)
        """Where shifts have taken what was 0."""
        self.sums = np.zeros(self.channels)
        self.squares = np.zeros(self.channels)
        self.nonzero = np.zeros(self.channels)
        self.peaks = Range(math.inf, -math.inf)

    def add(self, stack: Array) -> None:
        """Of samples that have one shape."""
        rows = stack.reshape(-1, self.channels)
        blocks = len(self.highs)
        by_sample = stack.reshape(
            len(stack), -1, math.gcd(len(rows) // len(stack), blocks), self.channels
        )
        highs, lows = by_sample.max(1), by_sample.min(1)
        self._add_samples(len(stack), highs.max(1), lows.min(1))
        _deal(np.maximum, self.highs, highs.reshape(-1, self.channels), self._dealt)
        _deal(np.minimum, self.lows, lows.reshape(-1, self.channels), self._dealt)
        self._dealt += highs.size // self.channels
        self.rows += len(rows)
        if len(some := rows[:: _odd_stride(rows.size // (4 * _KEPT))]):
            weights = np.full(len(some), len(rows) / len(some), np.float32)
            self.sums += weights @ some
            self.squares += weights @ np.square(some)
            self.nonzero += weights @ (some != 0).astype(np.float32)

    def _add_samples(self, count: int, tops: Array, bottoms: Array) -> None:
        self.samples += count
        self.tops = np.sort(np.vstack([self.tops, tops]), 0)[::-1][:_FURTHEST_SAMPLES]
        self.bottoms = np.sort(np.vstack([self.bottoms, bottoms]), 0)[:_FURTHEST_SAMPLES]

    @property
    def filled(self) -> int:
        """How many blocks have rows."""
        return min(self._dealt, len(self.highs))

    @property
    def has_peaks(self) -> bool:
        return self.peaks.low <= self.peaks.high

    def add_peaks(self, logits: Array) -> None:
        """Rows that are masked throughout are padding, and must not cost the others their steps."""
        if logits.size:
            peaks = logits.max(-1)
            peaks = peaks[peaks > _MASKED]
            if peaks.size:
                self.peaks = self.peaks.joined(Range(float(peaks.min()), float(peaks.max())))

    def lowest_peak(self) -> float:
        """Samples tend to be clear cases. A doubtful one has a lower peak, and matters most."""
        low, high = self.peaks
        reserve = (high - low) * min(math.sqrt(_ENOUGH_ROWS / max(self.rows, 1)), 1)
        return min(low - reserve, 0) if math.isfinite(reserve) else -math.inf

    def extent(self) -> Range | None:
        if not self.rows:
            return None
        low, high = float(self.lows.min()), float(self.highs.max())
        return Range(-math.inf, math.inf) if math.isnan(low + high) else Range(low, high)

    def joined(self, other: Self) -> Self:
        both = copy(self)
        both.rows = self.rows + other.rows
        both._dealt = self._dealt + other._dealt
        turn = self._dealt % len(self.highs)  # So that the blocks that are still empty fill first.
        both.highs = np.maximum(self.highs, np.roll(other.highs, turn, 0))
        both.lows = np.minimum(self.lows, np.roll(other.lows, turn, 0))
        both._add_samples(other.samples, other.tops, other.bottoms)
        both.sums, both.squares = self.sums + other.sums, self.squares + other.squares
        both.nonzero = self.nonzero + other.nonzero
        both.peaks = self.peaks.joined(other.peaks)
        return both

    def scaled(self, factors: Array) -> Self:
        """What would have been seen with each channel times its positive factor."""
        twin = copy(self)
        twin.highs, twin.lows = self.highs * factors, self.lows * factors
        twin.tops, twin.bottoms = self.tops * factors, self.bottoms * factors
        twin.origin = self.origin * factors
        twin.sums, twin.squares = self.sums * factors, self.squares * np.square(factors)
        return twin

    def shifted(self, shifts: Array) -> Self:
        twin = copy(self)
        twin.highs, twin.lows = self.highs + shifts, self.lows + shifts
        twin.tops, twin.bottoms = self.tops + shifts, self.bottoms + shifts
        twin.origin = self.origin + shifts
        twin.sums = self.sums + self.rows * shifts
        twin.squares = np.maximum(self.squares + (self.sums + twin.sums) * shifts, 0)
        return twin


def _deal(extreme: np.ufunc, table: Array, rows: Array, turn: int) -> None:
    whole = len(rows) - len(rows) % len(table)
    if whole:
        extreme(table, extreme.reduce(rows[:whole].reshape(-1, *table.shape)), out=table)
    places = (turn + np.arange(len(rows) - whole)) % len(table)
    table[places] = extreme(table[places], rows[whole:])


def _odd_stride(least: int) -> int:
    """An even one would keep to the same columns of an image."""
    return next(n for n in range(max(least, 1), least + 12) if math.gcd(n, 210) == 1)
