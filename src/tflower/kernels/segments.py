"""Ops that combine the rows that have the same id."""

from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, Inferred, Semantics, Value
from tflower.kernels.checks import (
    as_shape,
    equal_shape,
    equal_size,
    index_entries,
    indices,
    of_rank,
    require,
)
from tflower.kernels.scatter import at_least_rank


def _infer_segment_sum(x: Value, segments: Value) -> Inferred:
    at_least_rank(x, 1, "input")
    known = index_entries(segments)
    (count,) = of_rank(segments, 1, "segment ids")
    if x.shape is None:
        return x.element, None
    equal_size(x.shape[0], count, "the numbers of rows and of segment ids")
    last = known[-1] if known else UNKNOWN
    return x.element, (last + 1 if isinstance(last, int) and last >= 0 else UNKNOWN, *x.shape[1:])


def _segment_sum(x: Array, segments: Array) -> Array:
    in_order = not segments[:1].any() and np.isin(np.diff(segments), (0, 1)).all()
    require(in_order, "its segment ids must start at 0, and rise by at most 1")
    result = np.zeros((segments.max(initial=-1) + 1, *x.shape[1:]), x.dtype)
    np.add.at(result, segments, x)
    return result


def _infer_unsorted_segments(x: Value, segments: Value, count: Value) -> Inferred:
    index_entries(segments)
    rows = indices(count, 1)
    if x.shape is None or segments.shape is None:
        return x.element, None
    equal_shape([x.shape[: len(segments.shape)], segments.shape])
    return x.element, as_shape((*rows, *x.shape[len(segments.shape) :]))


def _unsorted_segments(combine: np.ufunc) -> Semantics:
    def kernel(x: Array, segments: Array, count: Array) -> Array:
        limits: Any = np.iinfo(x.dtype) if x.dtype.kind in "iu" else np.finfo(x.dtype)
        extremes: dict[np.ufunc, Any] = {np.fmax: limits.min, np.fmin: limits.max}
        start = extremes.get(combine, combine.identity)
        result = np.full((count.item(), *x.shape[segments.ndim :]), start, x.dtype)
        kept = segments >= 0
        combine.at(result, segments[kept], x[kept])
        return result

    return Semantics(_infer_unsorted_segments, kernel, effects=Effect.MAY_FAIL)


SEGMENT_SUM = Semantics(_infer_segment_sum, _segment_sum, effects=Effect.MAY_FAIL)
UNSORTED_SEGMENT_SUM = _unsorted_segments(np.add)
UNSORTED_SEGMENT_PROD = _unsorted_segments(np.multiply)
# Comparisons that pass over NaN, as LiteRT's do.
UNSORTED_SEGMENT_MAX = _unsorted_segments(np.fmax)
UNSORTED_SEGMENT_MIN = _unsorted_segments(np.fmin)
