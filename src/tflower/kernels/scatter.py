"""Ops that write elements to given positions."""

from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, Inferred, InvalidOp, Semantics, Value, is_static
from tflower.ir.sizes import differ, show_shape
from tflower.kernels.checks import (
    as_shape,
    equal_shape,
    equal_size,
    index_entries,
    indices,
    of_rank,
    require,
    same_element,
    shape_operand,
)


def _at_least_rank(value: Value, rank: int, role: str) -> None:
    if value.shape is not None and len(value.shape) < rank:
        found = show_shape(value.shape)
        raise InvalidOp(f"its {role} must have rank {rank} or more, but is {found}")


def _require_inside(positions: Array, shape: tuple[int, ...]) -> None:
    require(((positions >= 0) & (positions < shape)).all(), "has an index outside its result")


def _infer_matrix_diag(diagonal: Value) -> Inferred:
    _at_least_rank(diagonal, 1, "input")
    shape = diagonal.shape
    return diagonal.element, None if shape is None else as_shape((*shape, shape[-1]))


def _matrix_diag(diagonal: Array) -> Array:
    zeros = np.zeros((*diagonal.shape, diagonal.shape[-1]), diagonal.dtype)
    return _matrix_set_diag(zeros, diagonal)


def _infer_matrix_set_diag(x: Value, diagonal: Value) -> Inferred:
    _at_least_rank(x, 2, "input")
    return same_element(x, diagonal), x.shape


def _matrix_set_diag(x: Array, diagonal: Array) -> Array:
    result, places = x.copy(), np.arange(min(x.shape[-2:]))
    result[..., places, places] = diagonal.reshape(*x.shape[:-2], len(places))
    return result


def _infer_dynamic_update_slice(x: Value, update: Value, starts: Value) -> Inferred:
    of_rank(starts, 1, "starts")
    index_entries(starts, x.rank)
    if x.shape is not None:
        for whole, part in zip(x.shape, of_rank(update, len(x.shape), "update"), strict=True):
            if isinstance(whole, int) and isinstance(part, int) and part > whole:
                shapes = f"{show_shape(update.shape)} does not fit into {show_shape(x.shape)}"
                raise InvalidOp(f"its update of {shapes}")
    return same_element(x, update), x.shape


def _dynamic_update_slice(x: Array, update: Array, starts: Array) -> Array:
    """A start from which the update would not fit is moved until it does."""
    corner = np.clip(starts, 0, np.subtract(x.shape, update.shape, dtype=np.int64))
    result = x.copy()
    result[tuple(slice(a, a + n) for a, n in zip(corner, update.shape, strict=True))] = update
    return result


def _infer_sparse_to_dense(
    positions: Value, shape: Value, values: Value, default: Value, **_: bool
) -> Inferred:
    index_entries(positions)
    for role, value, rank in (
        ("indices", positions, 2),
        ("shape", shape, 1),
        ("values", values, 1),
    ):
        if (value.rank or 0) > rank:
            raise InvalidOp(f"its {role} must have rank {rank} or less, but is {value.type}")
    return same_element(values, default), shape_operand(shape)


def _sparse_to_dense(
    positions: Array, shape: Array, values: Array, default: Array, **_: bool
) -> Array:
    result = np.full(shape.ravel().tolist(), default.reshape(()))
    rows = positions if positions.ndim == 2 else positions.reshape(-1, 1)
    require(rows.shape[1] == result.ndim, "needs a coordinate for each axis")
    _require_inside(rows, result.shape)
    result[tuple(rows.T)] = values
    return result


def _infer_scatter_nd(positions: Value, updates: Value, shape: Value) -> Inferred:
    index_entries(positions)
    _at_least_rank(positions, 1, "indices")
    _at_least_rank(updates, 1, "updates")
    (length,) = of_rank(shape, 1, "shape")
    if not (is_static(positions.shape) and is_static(updates.shape)):
        return updates.element, shape_operand(shape)
    *outer, depth = positions.shape
    if updates.shape[: len(outer)] != tuple(outer):
        found = f"{show_shape(updates.shape)} must begin with the sizes {outer}"
        raise InvalidOp(f"its updates of {found}, as its indices do")
    inner = updates.shape[len(outer) :]
    if differ(length, depth + len(inner)):
        needed = f"its indices and updates give rank {depth + len(inner)}"
        raise InvalidOp(f"its shape has {length} entries, but {needed}")
    target = shape_operand(shape)
    if target is not None:
        require(0 not in target, f"its shape {show_shape(target)} must have positive sizes")
        if any(map(differ, target[depth:], inner)):
            found = f"{show_shape(target)} must end in {list(inner)}"
            raise InvalidOp(f"its shape {found}, as its updates do")
    return updates.element, target


def _scatter_nd(positions: Array, updates: Array, shape: Array) -> Array:
    result = np.zeros(shape.tolist(), updates.dtype)
    require(positions.shape[-1], "has indices with no coordinates")
    _require_inside(positions, result.shape[: positions.shape[-1]])
    np.add.at(result, tuple(np.moveaxis(positions, -1, 0)), updates)
    return result


def _infer_segment_sum(x: Value, segments: Value) -> Inferred:
    _at_least_rank(x, 1, "input")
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


MATRIX_DIAG = Semantics(_infer_matrix_diag, _matrix_diag)
MATRIX_SET_DIAG = Semantics(_infer_matrix_set_diag, _matrix_set_diag)
DYNAMIC_UPDATE_SLICE = Semantics(_infer_dynamic_update_slice, _dynamic_update_slice)
SPARSE_TO_DENSE = Semantics(_infer_sparse_to_dense, _sparse_to_dense, effects=Effect.MAY_FAIL)
SCATTER_ND = Semantics(_infer_scatter_nd, _scatter_nd, effects=Effect.MAY_FAIL)
SEGMENT_SUM = Semantics(_infer_segment_sum, _segment_sum, effects=Effect.MAY_FAIL)
UNSORTED_SEGMENT_SUM = _unsorted_segments(np.add)
UNSORTED_SEGMENT_PROD = _unsorted_segments(np.multiply)
# Comparisons that pass over NaN, as LiteRT's do.
UNSORTED_SEGMENT_MAX = _unsorted_segments(np.fmax)
UNSORTED_SEGMENT_MIN = _unsorted_segments(np.fmin)
