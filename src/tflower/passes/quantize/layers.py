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
_ON_GRID = 2e-3
"""In steps: what float rounding leaves of a whole number, after a few factors were folded in."""
_FEWEST_LEVELS = 4
_SCREENED = 16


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
    whole = _trained_steps(matrix.reshape(1, -1), peaks.max(keepdims=True), largest)
    if whole is not None or not by_channel:
        return usable(peaks.max(keepdims=True) / largest if whole is None else whole)
    steps = _trained_steps(matrix, peaks, largest)
    return usable(peaks / largest if steps is None else steps)


def usable(scales: Array) -> Array:
    """A row of zeros gets a scale like the others', which keeps every kernel's ratios in range."""
    smallest = np.finfo(np.float32).tiny
    return np.where(scales >= smallest, scales, max(scales.max(), smallest)).astype(np.float32)


def _trained_steps(matrix: Array, peaks: Array, largest: int) -> Array | None:
    """For each row, the widest step of which every weight is a multiple, if they all have one."""
    live = peaks[:, 0] > 0
    counts = np.arange(_FEWEST_LEVELS, largest + 1, dtype=np.float32)
    first = int(live.argmax())
    if not (live[first] and math.isfinite(peaks.max())):
        return None
    # Most weights are on no grid, which a few of them show.
    screened = matrix[first][matrix[first] != 0][:_SCREENED] if len(matrix) > 1 else matrix[0, :999]
    counts_left = counts[_are_whole(screened / peaks[first] * counts[:, None]).all(1)]
    if not counts_left.size:
        return None
    found = np.zeros(len(matrix), np.float32)
    todo = np.flatnonzero(live)
    for count in counts if len(matrix) > 1 else counts_left:
        likely = todo[_are_whole(matrix[todo, :_SCREENED] / peaks[todo] * count).all(1)]
        found[likely[_are_whole(matrix[likely] / peaks[likely] * count).all(1)]] = count
        todo = todo[found[todo] == 0]
    return None if todo.size else peaks / np.maximum(found, 1)[:, None]


def _are_whole(values: Array) -> Array:
    return np.asarray(np.abs(values - np.rint(values)) < _ON_GRID)
