"""Ops that combine the rows that have the same id."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, Inferred, Semantics, Size, Value
from tflower.kernels.checks import (
    as_shape,
    at_least_rank,
    equal_shape,
    equal_size,
    index_entries,
    indices,
    of_rank,
    require,
)
from tflower.kernels.constant_shapes import known_elements
from tflower.kernels.elementwise import quotient_of
from tflower.kernels.reduction import finite_extreme


def count_from_ids(*ids: Value) -> Size:
    """One more than the highest."""
    known = [array for array in map(known_elements, ids) if array is not None]
    if len(known) < len(ids):
        return UNKNOWN
    return max((int(array.max()) + 1 for array in known if array.size), default=0)


def _infer_sorted_segments(x: Value, segments: Value) -> Inferred:
    at_least_rank(x, 1, "input")
    index_entries(segments)
    (count,) = of_rank(segments, 1, "segment ids")
    if x.shape is None:
        return x.element, None
    equal_size(x.shape[0], count, "the numbers of rows and of segment ids")
    rows = count_from_ids(segments)
    return x.element, (UNKNOWN if isinstance(rows, int) and rows < 0 else rows, *x.shape[1:])


def _sum_without_gaps(x: Array, segments: Array) -> Array:
    in_order = not segments[:1].any() and np.isin(np.diff(segments), (0, 1)).all()
    require(in_order, "its segment ids must start at 0, and rise by at most 1")
    return _sorted_total(np.add, x, segments)


def _infer_unsorted_segments(x: Value, segments: Value, count: Value) -> Inferred:
    index_entries(segments)
    rows = indices(count, 1)
    if x.shape is None or segments.shape is None:
        return x.element, None
    equal_shape([x.shape[: len(segments.shape)], segments.shape])
    return x.element, as_shape((*rows, *x.shape[len(segments.shape) :]))


def empty_segment(combine: np.ufunc, dtype: np.dtype[Any]) -> Any:
    """What an unsorted segment starts from. The extremes are finite."""
    if combine.identity is not None:
        return combine.identity
    return finite_extreme(dtype, largest=combine is np.fmin)


def _combined(combine: np.ufunc, x: Array, segments: Array, count: Any) -> Array:
    """Rows with a negative id are dropped."""
    require(x.shape[: segments.ndim] == segments.shape, "needs a segment id for each row")
    shape = (np.asarray(count).item(), *x.shape[segments.ndim :])
    result = np.full(shape, empty_segment(combine, x.dtype), x.dtype)
    kept = segments >= 0
    combine.at(result, segments[kept], x[kept])
    return result


def _extreme_in_turn(combine: np.ufunc, x: Array, segments: Array, count: Array) -> Array:
    """As in TensorFlow, a NaN replaces what came before it, and the next row replaces that."""
    if not (x != x).any():
        return _combined(combine, x, segments, count)
    result = _combined(combine, x, np.full(segments.shape, -1), count)
    is_worse = np.less if combine is np.fmax else np.greater
    for row, at in zip(x[segments >= 0], segments[segments >= 0], strict=True):
        result[at] = np.where(is_worse(row, result[at]), result[at], row)
    return result


def _sorted_count(x: Array, segments: Array) -> int:
    require(len(x) == len(segments), "needs a segment id for each row")
    require((np.diff(segments, prepend=0) >= 0).all(), "its segment ids must rise from 0 or more")
    return int(segments.max(initial=-1)) + 1


def _sorted_total(combine: np.ufunc, x: Array, segments: Array) -> Array:
    return _combined(combine, x, segments, _sorted_count(x, segments))


def _sorted_extreme(combine: np.ufunc, x: Array, segments: Array) -> Array:
    """An empty segment gives 0. NaN counts only in a segment's last row."""
    last = np.zeros((_sorted_count(x, segments), *x.shape[1:]), x.dtype)
    last[segments] = x
    result = last.copy()
    combine.at(result, segments, x)
    return np.where(last != last, last, result)


def _sizes_like(sums: Array, segments: Array) -> Array:
    """The number of rows in each segment, but at least 1, in a shape that divides the sums."""
    sizes = np.maximum(np.bincount(segments, minlength=len(sums)), 1)
    return sizes.astype(sums.dtype).reshape(-1, *[1] * (sums.ndim - 1))


def _sorted_mean(x: Array, segments: Array) -> Any:
    sums = _sorted_total(np.add, x, segments)
    return quotient_of(sums, _sizes_like(sums, segments))


def _infer_sparse_segments(x: Value, positions: Value, segments: Value, *count: Value) -> Inferred:
    at_least_rank(x, 1, "input")
    index_entries(positions)
    shape = x.shape and (*of_rank(positions, 1, "indices"), *x.shape[1:])
    element, result = _infer_sorted_segments(Value(x.element, shape), segments)
    return element, as_shape((*indices(count[0], 1), *result[1:])) if count and result else result


def _sparse_segments(divisor: Callable[[Array], Any]) -> Semantics:
    def kernel(x: Array, positions: Array, segments: Array, *count: Array) -> Any:
        require((positions >= 0).all(), "has a negative index")
        needed = _sorted_count(positions, segments)
        sums = _combined(np.add, x[positions], segments, count[0] if count else needed)
        return quotient_of(sums, divisor(_sizes_like(sums, segments)))

    return Semantics(_infer_sparse_segments, kernel, effects=Effect.MAY_FAIL)


def _sorted(kernel: Callable[..., Any]) -> Semantics:
    return Semantics(_infer_sorted_segments, kernel, effects=Effect.MAY_FAIL)


def _unsorted(kernel: Callable[..., Array], combine: np.ufunc) -> Semantics:
    return Semantics(_infer_unsorted_segments, partial(kernel, combine), effects=Effect.MAY_FAIL)


SEGMENT_SUM = _sorted(partial(_sorted_total, np.add))
SEGMENT_PROD = _sorted(partial(_sorted_total, np.multiply))
SEGMENT_MAX = _sorted(partial(_sorted_extreme, np.fmax))
SEGMENT_MIN = _sorted(partial(_sorted_extreme, np.fmin))
SEGMENT_MEAN = _sorted(_sorted_mean)
SPARSE_SEGMENT_SUM = _sparse_segments(np.ones_like)
SPARSE_SEGMENT_MEAN = _sparse_segments(np.asarray)
SPARSE_SEGMENT_SQRT_N = _sparse_segments(np.sqrt)
UNSORTED_SEGMENT_SUM = _unsorted(_combined, np.add)
UNSORTED_SEGMENT_PROD = _unsorted(_combined, np.multiply)
UNSORTED_SEGMENT_MAX = _unsorted(_extreme_in_turn, np.fmax)
UNSORTED_SEGMENT_MIN = _unsorted(_extreme_in_turn, np.fmin)
# As LiteRT's kernels are.
SEGMENT_SUM_WITHOUT_GAPS = _sorted(_sum_without_gaps)
UNSORTED_SEGMENT_MAX_SKIPPING_NAN = _unsorted(_combined, np.fmax)
UNSORTED_SEGMENT_MIN_SKIPPING_NAN = _unsorted(_combined, np.fmin)
