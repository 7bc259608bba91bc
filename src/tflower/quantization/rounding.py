"""Rounding weights so that their errors cancel on the inputs that the layer really gets.

Columns are rounded in turn, and each takes up what it can of the errors made so far. The shares
come from the Cholesky factor of the inputs' covariance. This is the method known as GPTQ or LDLQ.
"""

import numpy as np

from tflower.ir import Array
from tflower.passes.quantize.layers import Grid
from tflower.quantization.moments import Moments

_DAMPING, _DISTRUST = 0.01, 0.3


def compensated(matrix: Array, grid: Grid, moments: Moments) -> Array:
    """The levels. The bias is going to make up for the mean error."""
    groups, blocks, width = moments.shape
    products = moments.covariances().reshape(-1, width, width)
    order = np.einsum("bii->bi", products).argsort()  # The widest inputs have the most help.
    batch = np.arange(len(order))[:, None]

    def by_column(values: Array) -> Array:
        rows = np.broadcast_to(values, matrix.shape).reshape(groups, -1, matrix.shape[1])
        return moments.in_blocks(rows).reshape(groups * blocks, -1, width)[batch, :, order]

    shares = _shares(products[batch[..., None], order[:, :, None], order[:, None]], moments.rows)
    steps = by_column(grid.steps(matrix.shape[1]))
    steps[steps == 0] = 1  # Padding.
    errors = by_column(matrix)
    levels = np.empty_like(errors)
    for column in reversed(range(width)):
        later = slice(column + 1, None)
        wanted = errors[:, column] + (shares[:, None, column, later] @ errors[:, later])[:, 0]
        level = np.rint(wanted / steps[:, column], out=levels[:, column])
        np.minimum(np.maximum(level, grid.lowest, out=level), grid.highest, out=level)
        errors[:, column] -= level * steps[:, column]
    restored = np.empty(levels.shape, np.int8)
    restored[batch, order] = levels
    blocked = restored.reshape(groups, blocks, width, -1).swapaxes(2, 3)
    return moments.from_blocks(blocked).reshape(matrix.shape)


def mean_error(difference: Array, moments: Moments) -> Array:
    """What a `difference` of the weights adds to each output, on average."""
    means = moments.from_blocks(moments.means()[:, :, None])
    rows = difference.reshape(len(means), -1, difference.shape[1])
    return np.asarray((rows * means).sum(2).ravel())


def _shares(products: Array, rows: int) -> Array:
    """At [block, column, later column]. The fewer the rows, the less the estimate is trusted."""
    width = products.shape[-1]
    variances = np.einsum("bii->bi", products)
    typical = variances.mean(1, keepdims=True)
    variances += np.where(typical > 0, typical * (_DAMPING + _DISTRUST * width / rows), 1)
    try:
        factor = np.linalg.cholesky(products)
    except np.linalg.LinAlgError:  # Rounding, where the inputs barely vary about a large mean.
        return np.zeros(products.shape, np.float32)
    shares = factor / np.einsum("bii->bi", factor)[:, None]
    return np.ascontiguousarray(shares.swapaxes(1, 2), np.float32)
