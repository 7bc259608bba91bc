"""Ops on a sparse tensor, which is a matrix of indices, their values, and its dense shape."""

import math
from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, Inferred, Semantics, Value
from tflower.ir.types import BOOL, I64
from tflower.kernels.checks import (
    as_shape,
    equal_size,
    index_entries,
    indices,
    of_rank,
    require,
    same_element,
)


def _require_inside(positions: Array, shape: Array) -> None:
    require(((positions >= 0) & (positions < shape)).all(), "has an index outside its shape")


def _infer_product(
    positions: Value, values: Value, shape: Value, x: Value, adjoint_a: bool, adjoint_b: bool
) -> Inferred:
    index_entries(positions)
    count, depth = of_rank(positions, 2, "indices")
    equal_size(depth, 2, "the length of an index and the rank of a matrix")
    equal_size(count, of_rank(values, 1, "values")[0], "the numbers of indices and of values")
    rows, columns = as_shape(indices(shape, 2))[adjoint_a], of_rank(x, 2, "matrix")[not adjoint_b]
    return same_element(values, x), (rows, columns)


def _product(
    positions: Array, values: Array, shape: Array, x: Array, adjoint_a: bool, adjoint_b: bool
) -> Any:
    _require_inside(positions, shape)
    if adjoint_a:
        positions, values, shape = positions[:, ::-1], values.conj(), shape[::-1]
    x = x.T.conj() if adjoint_b else x
    require(len(x) == shape[1], "its matrices do not fit together")
    result = np.zeros((shape[0], x.shape[1]), x.dtype)
    np.add.at(result, positions[:, 0], values[:, None] * x[positions[:, 1]])
    return result


def _infer_reshape(positions: Value, shape: Value, target: Value) -> list[Inferred]:
    require(same_element(positions, shape, target) is I64, "its indices must be i64")
    (count, depth), (rank,) = of_rank(positions, 2, "indices"), of_rank(target, 1, "new shape")
    equal_size(depth, of_rank(shape, 1, "shape")[0], "the length of an index and the rank")
    return [(I64, (count, rank)), (I64, (rank,))]


def _reshape(positions: Array, shape: Array, target: Array) -> list[Any]:
    _require_inside(positions, shape)
    total, given = math.prod(shape.tolist()), math.prod(target[target != -1].tolist())
    sizes = np.where(target == -1, total // max(given, 1), target)
    require(math.prod(sizes.tolist()) == total, "its new shape has another number of elements")
    if not (len(positions) and len(shape) and len(sizes)):
        return [np.zeros((len(positions), len(sizes))), sizes]
    places = np.ravel_multi_index(tuple(positions.T), shape.tolist())
    return [np.stack(np.unravel_index(places, sizes.tolist()), 1), sizes]


def _infer_fill(positions: Value, values: Value, shape: Value, default: Value) -> list[Inferred]:
    require(same_element(positions, shape) is I64, "its indices must be i64")
    count, depth = of_rank(positions, 2, "indices")
    count = equal_size(count, of_rank(values, 1, "values")[0], "the numbers of indices and values")
    depth = equal_size(depth, of_rank(shape, 1, "shape")[0], "the length of an index and the rank")
    require(depth != 0, "needs a tensor that has rows")
    of_rank(default, 0, "default")
    rows = as_shape((shape.entries() or [UNKNOWN])[:1])
    element = same_element(values, default)
    return [(I64, (UNKNOWN, depth)), (element, (UNKNOWN,)), (BOOL, rows), (I64, (count,))]


def _fill(positions: Array, values: Array, shape: Array, default: Array) -> list[Any]:
    """The entries are sorted by row. The last result tells where each of the given ones went."""
    _require_inside(positions[:, 0], shape[0])
    is_empty = np.bincount(positions[:, 0], minlength=shape[0]) == 0
    added = np.pad(np.argwhere(is_empty), [(0, 0), (0, len(shape) - 1)])
    every = np.concatenate([positions, added])
    order = np.argsort(every[:, 0], kind="stable")
    filled = np.concatenate([values, np.repeat(default, len(added))])
    return [every[order], filled[order], is_empty, np.argsort(order)[: len(values)]]


SPARSE_TENSOR_DENSE_MAT_MUL = Semantics(_infer_product, _product, effects=Effect.MAY_FAIL)
SPARSE_RESHAPE = Semantics(_infer_reshape, _reshape, effects=Effect.MAY_FAIL)
SPARSE_FILL_EMPTY_ROWS = Semantics(_infer_fill, _fill, effects=Effect.MAY_FAIL)
