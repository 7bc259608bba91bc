"""Ops that count how often each number occurs."""

from typing import Any

import numpy as np

from tflower.ir import Array, Effect, Inferred, Semantics, Value
from tflower.kernels.checks import as_shape, index_entries, indices, require


def _infer_bincount(bins: Value, size: Value, weights: Value) -> Inferred:
    index_entries(bins)
    return weights.element, as_shape(indices(size, 1))


def _bincount(bins: Array, size: Array, weights: Array, binary_output: bool = False) -> Any:
    """Numbers of `size` or more are dropped. With no weights, each number counts as 1."""
    require((bins >= 0).all(), "cannot count a negative number")
    require(weights.size in (0, bins.size), "needs a weight for each number, or none at all")
    kept = bins.ravel() < size.item()
    totals = np.zeros(size.item(), weights.dtype)
    is_weighted = weights.size and not binary_output
    np.add.at(totals, bins.ravel()[kept], weights.ravel()[kept] if is_weighted else 1)
    return np.minimum(totals, 1) if binary_output else totals


def _infer_dense_bincount(bins: Value, size: Value, weights: Value, **_: bool) -> Inferred:
    require((bins.rank or 0) <= 2, f"its input must have rank 2 or less, but is {bins.type}")
    index_entries(bins)
    width = as_shape(indices(size, 1))
    return weights.element, None if bins.shape is None else (*bins.shape[:-1], *width)


def _dense_bincount(bins: Array, size: Array, weights: Array, binary_output: bool) -> Any:
    if bins.ndim < 2:
        return _bincount(bins, size, weights, binary_output)
    totals = np.zeros((len(bins), size.item()), weights.dtype)
    for index, row in enumerate(bins):
        own = weights.reshape(bins.shape)[index] if weights.size else weights
        totals[index] = _bincount(row, size, own, binary_output)
    return totals


BINCOUNT = Semantics(_infer_bincount, _bincount, effects=Effect.MAY_FAIL)
DENSE_BINCOUNT = Semantics(_infer_dense_bincount, _dense_bincount, effects=Effect.MAY_FAIL)
