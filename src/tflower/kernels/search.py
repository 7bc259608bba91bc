"""Ops that find elements."""

from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, ElementType, Inferred, Semantics, Value
from tflower.ir.types import I32, I64
from tflower.kernels.checks import of_rank, require


def _infer_where(condition: Value) -> Inferred:
    return I64, (UNKNOWN, UNKNOWN if condition.shape is None else len(condition.shape))


def _infer_unique(x: Value, idx_out_type: ElementType) -> list[Inferred]:
    return [(x.element, (UNKNOWN,)), (idx_out_type, of_rank(x, 1, "input"))]


def _unique(x: Array, **_: ElementType) -> list[Array]:
    """In order of first appearance."""
    require(not np.isnan(x).any(), "cannot compare NaN")
    _sorted, firsts, groups = np.unique(x, return_index=True, return_inverse=True)
    return [x[np.sort(firsts)], np.argsort(np.argsort(firsts))[groups]]


def _infer_bucketize(x: Value, boundaries: tuple[Any, ...]) -> Inferred:
    numbers = all(isinstance(boundary, int | float) for boundary in boundaries)
    require(numbers, "its boundaries must be numbers")
    return I32, x.shape


def _bucketize(x: Array, boundaries: tuple[float, ...]) -> Any:
    """The boundaries are f32, and so is an integer when it is compared with them."""
    edges = np.array(boundaries, np.float32)
    require((np.diff(edges) >= 0).all(), "its boundaries must be sorted")
    return np.searchsorted(edges, x if x.dtype == np.float64 else x.astype(np.float32), "right")


WHERE = Semantics(_infer_where, np.argwhere)
UNIQUE = Semantics(_infer_unique, _unique)
BUCKETIZE = Semantics(_infer_bucketize, _bucketize)
