"""Scales for stored weights. With only 16 levels, it pays to clip the largest weights."""

from collections.abc import Iterator

import numpy as np

from tflower.ir import Array
from tflower.passes.quantize.layers import LARGEST_WEIGHT, Grid, scales_for, usable

BLOCK = 32
"""The least that XNNPACK takes."""
LOWEST, HIGHEST = -8, 7
NEGLIGIBLE = 2.0**-48
"""As a share of the largest weight: what decay leaves of a channel that training gave up."""
_UNEVEN, _RARELY = 1 / 16, 0.01
_SAMPLED_ROWS = 61
_PIECE = 1 << 16
_BLOCK_TRIALS = (1.0, 1.06, 0.94, 0.88, 0.82, 0.76)
_ROW_TRIALS = (1.0, 0.92, 0.85, 0.78, 0.71, 0.64, 0.57, 0.5)
"""As shares of the step that clips nothing."""
_ON_GRID = 4e-3
_SMALLEST_HALF = 2.0**-24
_LEAST_USUAL_SCALE = 2.0**-19
"""Below this, f16 has too few digits left for a scale."""
_LARGEST_SCALE = 2.0**15


def pieces(matrix: Array) -> Iterator[slice]:
    """A few rows at a time, so that what is computed from them stays in the cache."""
    rows = max(_PIECE // matrix.shape[1], 16)
    return (slice(start, start + rows) for start in range(0, len(matrix), rows))


def nearest(matrix: Array, grid: Grid) -> Array:
    levels = np.empty(matrix.shape, np.int8)
    for rows in pieces(matrix):
        scales = grid.scales[rows] if len(grid.scales) > 1 else grid.scales
        levels[rows] = grid._replace(scales=scales).nearest(matrix[rows])
    return levels


def noise_of(matrix: Array, grid: Grid) -> float:
    """The power of the rounding errors over that of the weights, in some of the rows."""
    rows = slice(None, None, -(-len(matrix) // _SAMPLED_ROWS))
    grid = grid._replace(scales=grid.scales[rows] if len(grid.scales) > 1 else grid.scales)
    return noise_share(matrix[rows], grid.nearest(matrix[rows]) * grid.steps(matrix.shape[1]))


def noise_share(exact: Array, rounded: Array) -> float:
    signal, noise = (float(np.square(x, dtype=float).sum()) for x in (exact, exact - rounded))
    return noise / signal if signal else 0


def trained_grid(matrix: Array, lowest: int = LOWEST, highest: int = HIGHEST) -> Grid | None:
    """If the weights are on such levels already."""

    def fitted(rows: Array) -> Grid | None:
        grid = Grid(scales_for(rows, True, -lowest), lowest, highest)
        return grid if abs(rows / grid.scales - grid.nearest(rows)).max() < _ON_GRID else None

    return fitted(matrix[:4]) and fitted(matrix)


def column_factors(matrix: Array) -> Array | None:
    """The size of each column as a power of 2, if some are far smaller than chance makes them.

    That happens where a normalisation of features in different units was folded into the weights.
    """
    peaks = np.maximum(matrix.max(0), -matrix.min(0))
    shares = peaks / max(peaks.max(), np.finfo(np.float32).tiny)
    shares[shares < NEGLIGIBLE] = 1
    by_chance = (_RARELY / len(peaks)) ** (1 / len(matrix))
    if not shares.min() < _UNEVEN * by_chance or trained_grid(
        matrix, -LARGEST_WEIGHT, LARGEST_WEIGHT
    ):
        return None
    return np.asarray(np.exp2(np.ceil(np.log2(shares))), np.float32)


def row_grid(matrix: Array) -> Grid:
    steps = [_best_steps(np.ascontiguousarray(matrix[r]), _ROW_TRIALS) for r in pieces(matrix)]
    return Grid(usable(np.concatenate(steps)[:, None]), LOWEST, HIGHEST)


def block_grid(matrix: Array) -> Grid | None:
    """None if f16 cannot hold the scales. XNNPACK cuts them to bf16, so they fit that too."""
    steps = np.empty((len(matrix), matrix.shape[1] // BLOCK), np.float32)
    for rows in pieces(matrix):
        blocks = np.ascontiguousarray(matrix[rows]).reshape(-1, BLOCK)
        steps[rows] = _best_steps(blocks, _BLOCK_TRIALS).reshape(-1, steps.shape[1])
    widest = steps.max(1)
    if widest.max() > _LARGEST_SCALE or (widest[widest > 0] < _LEAST_USUAL_SCALE).any():
        return None
    short = ((steps.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)
    scales = np.maximum(short, _SMALLEST_HALF).astype(np.float16)
    return Grid(scales.astype(np.float32), LOWEST, HIGHEST)


def _best_steps(rows: Array, trials: tuple[float, ...]) -> Array:
    """Each trial gives levels, and least squares then gives the step that suits those."""
    columns = np.ascontiguousarray(rows.T) if rows.shape[1] <= BLOCK else rows.T
    whole = np.maximum(columns.max(0) / HIGHEST, columns.min(0) / LOWEST)
    in_steps = columns / np.maximum(whole, np.finfo(np.float32).tiny)
    best, most_explained = np.zeros((2, len(rows)), np.float32)
    levels = np.empty_like(in_steps)
    for share in trials:
        np.rint(np.multiply(in_steps, 1 / share, out=levels), out=levels)
        np.clip(levels, LOWEST, HIGHEST, out=levels)
        overlap = np.einsum("cr,cr->r", levels, in_steps)
        step = overlap / np.maximum(np.einsum("cr,cr->r", levels, levels), 1)
        best = np.where(step * overlap > most_explained, step, best)
        most_explained = np.maximum(step * overlap, most_explained)
    return np.asarray(best * whole)
