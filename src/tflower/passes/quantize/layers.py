"""Ops that have weights, seen as a matrix with a row for each output channel."""

import math
from typing import NamedTuple

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.runtime import reaches_before
from tflower.dialects.tfl.schemes import Weights
from tflower.ir import Array, Dense, Operation, Value
from tflower.ir.types import ABSENT, F32

WEIGHTS = 1
"""The operand."""
LARGEST_WEIGHT = 127
ON_GRID = 2e-3
"""In steps: what float rounding leaves of a whole number, after a few factors were folded in."""
_FEWEST_LEVELS = 4


class Layer(NamedTuple):
    op: Operation
    declared: Weights
    weights: Dense

    @property
    def x(self) -> Value:
        assert isinstance(self.op.definition, tfl.BuiltinOp)
        return self.op.operands[self.op.definition.data_index]

    @property
    def outputs(self) -> int:
        return self.weights.shape[self.declared.axis]

    @property
    def columns(self) -> int:
        return self.weights.size // self.outputs

    @property
    def has_channel_scales(self) -> bool:
        return not reaches_before(self.declared.by_channel_since)

    def matrix(self) -> Array:
        return as_matrix(self.weights.array(), self.declared.axis)

    def shaped(self, matrix: Array) -> Array:
        return from_matrix(matrix, self.weights.shape, self.declared.axis)

    def bias(self) -> Array:
        given = self.op.operands[-1].constant
        return np.zeros(self.outputs, np.float32) if given is None else given.array().ravel()


class Grid(NamedTuple):
    """The values that a layer's weights may take: a scale times a level from `lowest` to `highest`.

    `scales` is one number, or a row for each output with a number for each equal block of it.
    """

    scales: Array
    lowest: int = -LARGEST_WEIGHT
    highest: int = LARGEST_WEIGHT

    def steps(self, columns: int) -> Array:
        """They broadcast to the matrix."""
        blocks = self.scales.shape[1]
        return self.scales if blocks == 1 else self.scales.repeat(columns // blocks, 1)

    def nearest(self, matrix: Array) -> Array:
        levels: Array = np.rint(matrix / self.steps(matrix.shape[1]))
        return np.clip(levels, self.lowest, self.highest, out=levels).astype(np.int8)


class Rounded(NamedTuple):
    """The levels as a matrix, and what the bias must gain to make up for them on average."""

    levels: Array
    shift: Array | None = None


def layer_of(op: Operation) -> Layer | None:
    """None also if its weights are not constant."""
    scheme = op.definition.quantized if isinstance(op.definition, tfl.BuiltinOp) else None
    if not (scheme and scheme.weights):
        return None
    weights = op.operands[WEIGHTS].constant
    if weights is None or weights.element is not F32 or not weights.size:
        return None
    return Layer(op, scheme.weights, weights)


def has_constant_bias(op: Operation) -> bool:
    return op.operands[-1].element is ABSENT or op.operands[-1].constant is not None


def as_matrix(weights: Array, axis: int) -> Array:
    return np.moveaxis(weights, axis, 0).reshape(weights.shape[axis], -1)


def from_matrix(matrix: Array, shape: tuple[int, ...], axis: int) -> Array:
    others = shape[:axis] + shape[axis + 1 :]
    return np.moveaxis(matrix.reshape(-1, *others), 0, axis)


def scales_for(matrix: Array, by_channel: bool, largest: int = LARGEST_WEIGHT) -> Array:
    """As a column. Weights that training put on a grid keep its step."""
    peaks = np.maximum(matrix.max(1, keepdims=True), -matrix.min(1, keepdims=True))
    peak, first = peaks.max(keepdims=True), int((peaks > 0).argmax())
    if not 0 < peak.item() < math.inf:
        return usable((peaks if by_channel else peak) / largest)
    # Most weights are on no grid, which one row shows.
    sample, most = matrix[first : first + 1], 2 * largest + 1
    whole = matrix.reshape(1, -1)
    counts = level_counts(sample, peak, most)
    counts = None if counts is None else level_counts(whole, peak, most)
    if by_channel and counts is not None and not _suits_each_row(matrix, peaks, peak / counts):
        counts = None
    if not by_channel or (counts is not None and counts.item() <= largest + 1):
        return usable(_steps(whole, peak, counts, largest))
    counts = level_counts(sample, peaks[first : first + 1], most)
    counts = None if counts is None else level_counts(matrix, peaks, most)
    return usable(_steps(matrix, peaks, counts, largest))


def _suits_each_row(matrix: Array, peaks: Array, step: Array) -> bool:
    """Beside a large step, a row of small weights passes for one of zeros."""
    misses = _off_whole(matrix / step).max(1, keepdims=True) * step
    return bool((misses <= peaks / (2 * LARGEST_WEIGHT)).all())


def usable(scales: Array) -> Array:
    """A row of zeros gets a scale like the others', which keeps every kernel's ratios in range."""
    smallest = np.finfo(np.float32).tiny
    return np.where(scales >= smallest, scales, max(scales.max(), smallest)).astype(np.float32)


def level_counts(matrix: Array, peaks: Array, most: int) -> Array | None:
    """For each row, the fewest steps up to its peak such that every element is on one.

    None if a row needs more than `most`. Each round at least doubles a count, so there are few.
    """
    counts = np.arange(1, most + 1, dtype=np.float32)
    possible = np.ones((len(matrix), most), bool)
    rows, shares = np.arange(len(matrix)), matrix / np.where(peaks > 0, peaks, 1)
    while len(rows):
        misses = _off_whole(shares * counts[possible[rows].argmax(1), None])
        worst = np.arange(len(rows)), misses.argmax(1)
        is_off = misses[worst] > ON_GRID
        rows, offenders, shares = rows[is_off], shares[worst][is_off], shares[is_off]
        possible[rows] &= _off_whole(offenders[:, None] * counts) <= ON_GRID
        if not possible[rows].any(1).all():
            return None
    return np.asarray(counts[possible.argmax(1), None])


def _steps(matrix: Array, peaks: Array, counts: Array | None, largest: int) -> Array:
    """Where a grid has too many levels, its outermost are clipped if that beats rounding anew."""
    plain: Array = peaks / largest
    if counts is None:
        return plain
    # So few levels may be chance, and a coarse step would make the bias coarse too.
    either_way = largest - 1 | 1
    steps = peaks / np.where(counts < _FEWEST_LEVELS, either_way // counts * counts, counts)
    if counts.max() <= largest:
        return np.asarray(steps)

    def error(scales: Array) -> Array:
        grid = Grid(usable(scales), -largest, largest)
        return np.asarray(np.square(matrix - grid.nearest(matrix) * scales).sum(1, keepdims=True))

    return np.where(error(steps) <= error(plain), steps, plain)


def _off_whole(values: Array) -> Array:
    return np.asarray(np.abs(values - np.rint(values)))
