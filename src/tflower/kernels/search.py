"""Ops that find elements."""

from typing import Any, Literal

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, ElementType, Inferred, Semantics, Value
from tflower.ir.types import I32, I64
from tflower.kernels.checks import equal_size, of_rank, require, same_element


def _infer_where(condition: Value) -> Inferred:
    return I64, (UNKNOWN, UNKNOWN if condition.shape is None else len(condition.shape))


def _infer_unique(x: Value, idx_out_type: ElementType) -> list[Inferred]:
    return [(x.element, (UNKNOWN,)), (idx_out_type, of_rank(x, 1, "input"))]


def _unique_with_counts(x: Array) -> list[Array]:
    """In order of first appearance. No NaN equals another."""
    require(x.ndim == 1, "is supported only for a vector")
    _sorted, firsts, groups = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)
    places = np.argsort(np.argsort(firsts))[groups]
    return [x[np.sort(firsts)], places, np.bincount(places)]


def _unique_numbers(x: Array, **_: ElementType) -> list[Array]:
    require(not np.isnan(x).any(), "cannot compare NaN")
    return _unique_with_counts(x)[:2]


def _unique_giving(result_count: int) -> Semantics:
    def infer(x: Value, *axis: Value, out_idx: ElementType) -> list[Inferred]:
        if axis and x.rank != 1:
            values: list[Inferred] = [(x.element, x.shape and (UNKNOWN,) * len(x.shape))]
            values.append((out_idx, (UNKNOWN,)))
        else:
            values = _infer_unique(x, out_idx)
        return [*values, (out_idx, (UNKNOWN,))][:result_count]

    return Semantics(infer, lambda x, *_, **__: _unique_with_counts(x)[:result_count])


def _infer_list_diff(x: Value, y: Value, out_idx: ElementType) -> list[Inferred]:
    of_rank(x, 1, "input")
    of_rank(y, 1, "input")
    return [(same_element(x, y), (UNKNOWN,)), (out_idx, (UNKNOWN,))]


def _list_diff(x: Array, y: Array, **_: ElementType) -> list[Array]:
    places = np.flatnonzero(~np.isin(x, y))
    return [x[places], places]


def _infer_bound(rows: Value, values: Value, out_type: ElementType) -> Inferred:
    same_element(rows, values)
    count, width = of_rank(values, 2, "values")
    count = equal_size(count, of_rank(rows, 2, "sorted input")[0], "the numbers of rows")
    return out_type, (count, width)


def _bound(side: Literal["left", "right"]) -> Semantics:
    def kernel(rows: Array, values: Array, **_: ElementType) -> Array:
        require(len(rows) == len(values), "needs a sorted row for each row of values")
        require(not (rows[:, 1:] < rows[:, :-1]).any(), "its rows must be sorted")
        found = np.empty(values.shape, int)
        for index, row in enumerate(rows):
            found[index] = np.searchsorted(row, values[index], side)
        return np.where(values != values, rows.shape[1] * (side == "right"), found)

    return Semantics(_infer_bound, kernel, effects=Effect.MAY_FAIL)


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
UNIQUE = _unique_giving(2)
UNIQUE_WITH_COUNTS = _unique_giving(3)
UNIQUE_NUMBERS = Semantics(_infer_unique, _unique_numbers)
LIST_DIFF = Semantics(_infer_list_diff, _list_diff)
LOWER_BOUND = _bound("left")
UPPER_BOUND = _bound("right")
BUCKETIZE = Semantics(_infer_bucketize, _bucketize)
