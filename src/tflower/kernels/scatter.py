"""Ops that write elements to given positions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.ir import Array, Effect, Inferred, InvalidOp, Semantics, Value, is_static
from tflower.ir.sizes import differ, show_shape
from tflower.kernels.checks import (
    at_least_rank,
    equal_shape,
    index_entries,
    of_rank,
    require,
    same_element,
    shape_operand,
)

IGNORE = "IGNORE"
"""The `bad_indices_policy` that drops an update outside the tensor. The others fail."""


def _require_inside(positions: Array, shape: tuple[int, ...]) -> None:
    require(((positions >= 0) & (positions < shape)).all(), "has an index outside its result")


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


def _infer_scatter_nd(positions: Value, updates: Value, shape: Value, **_: str) -> Inferred:
    index_entries(positions)
    at_least_rank(positions, 1, "indices")
    at_least_rank(updates, 1, "updates")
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
        fits = 0 not in target or 0 in updates.shape
        require(fits, f"its shape {show_shape(target)} must have positive sizes")
        if any(map(differ, target[depth:], inner)):
            found = f"{show_shape(target)} must end in {list(inner)}"
            raise InvalidOp(f"its shape {found}, as its updates do")
    return updates.element, target


def _infer_tensor_scatter(x: Value, positions: Value, updates: Value, **_: str) -> Inferred:
    """The updates have the indices' sizes but the last, and then those that the indices leave."""
    index_entries(positions)
    at_least_rank(x, 1, "tensor")
    at_least_rank(positions, 1, "indices")
    if x.shape and positions.shape and isinstance(depth := positions.shape[-1], int):
        require(depth <= len(x.shape), "its indices have more coordinates than its tensor has axes")
        if updates.shape:
            equal_shape([updates.shape, (*positions.shape[:-1], *x.shape[depth:])])
    return same_element(x, updates), x.shape


def _rows_to_write(
    shape: tuple[int, ...], positions: Array, updates: Array, policy: str
) -> tuple[tuple[Array, ...], Array]:
    depth = positions.shape[-1]
    require(depth, "has indices with no coordinates")
    rows = positions.reshape(-1, depth)
    wanted = (*positions.shape[:-1], *shape[depth:])
    require(updates.shape in (wanted, ()), f"its updates must have the shape {list(wanted)}")
    values = np.broadcast_to(updates, wanted).reshape(len(rows), *shape[depth:])
    if policy == IGNORE:
        inside = ((rows >= 0) & (rows < shape[:depth])).all(-1)
        rows, values = rows[inside], values[inside]
    _require_inside(rows, shape[:depth])
    return tuple(rows.T), values


def _scatter_nd(
    positions: Array, updates: Array, shape: Array, bad_indices_policy: str = ""
) -> Array:
    result = np.zeros(shape.tolist(), updates.dtype)
    np.add.at(result, *_rows_to_write(result.shape, positions, updates, bad_indices_policy))
    return result


def _tensor_scatter(write: Callable[[Array, Any, Array], None]) -> Semantics:
    def kernel(x: Array, positions: Array, updates: Array, bad_indices_policy: str) -> Array:
        result = x.copy()
        write(result, *_rows_to_write(x.shape, positions, updates, bad_indices_policy))
        return result

    return Semantics(_infer_tensor_scatter, kernel, effects=Effect.MAY_FAIL)


def _keeping_nan(extreme: np.ufunc) -> Callable[[Array, Any, Array], None]:
    """A NaN in the tensor stays, and one in the updates is passed over."""

    def write(x: Array, at: Any, values: Array) -> None:
        was_nan = x != x
        extreme.at(x, at, values)
        if was_nan.any():
            x[was_nan] = np.nan

    return write


DYNAMIC_UPDATE_SLICE = Semantics(_infer_dynamic_update_slice, _dynamic_update_slice)
SPARSE_TO_DENSE = Semantics(_infer_sparse_to_dense, _sparse_to_dense, effects=Effect.MAY_FAIL)
SCATTER_ND = Semantics(_infer_scatter_nd, _scatter_nd, effects=Effect.MAY_FAIL)
TENSOR_SCATTER_UPDATE = _tensor_scatter(np.ndarray.__setitem__)
TENSOR_SCATTER_ADD = _tensor_scatter(np.add.at)
TENSOR_SCATTER_SUB = _tensor_scatter(np.subtract.at)
TENSOR_SCATTER_MAX = _tensor_scatter(_keeping_nan(np.fmax))
TENSOR_SCATTER_MIN = _tensor_scatter(_keeping_nan(np.fmin))
