"""Ops that rank elements."""

from typing import Any

import numpy as np

from tflower.ir import Array, Effect, ElementType, Inferred, InvalidOp, Semantics, Size, Value
from tflower.ir.types import BOOL, I32
from tflower.kernels.checks import (
    as_shape,
    at_least_rank,
    equal_size,
    index_entries,
    indices,
    of_rank,
    require,
)


def _top_shapes(x: Value, count: Size, index_type: ElementType) -> list[Inferred]:
    require(x.rank != 0, "its input must have rank 1 or more, but is a scalar")
    if x.shape is None:
        return [(x.element, None), (index_type, None)]
    if isinstance(count, int) and isinstance(x.shape[-1], int) and count > x.shape[-1]:
        raise InvalidOp(f"its k is {count}, but the last size of its input is {x.shape[-1]}")
    shape = as_shape((*x.shape[:-1], count))
    return [(x.element, shape), (index_type, shape)]


def _infer_top_k(x: Value, k: Value, index_type: ElementType, **_: bool) -> list[Inferred]:
    return _top_shapes(x, indices(k, 1)[0], index_type)


def _top_k(x: Array, k: Array | int, **_: object) -> list[Array]:
    """Of equal elements, the earlier comes first."""
    count = np.asarray(k).item()
    require(0 <= count <= x.shape[-1], "its k is outside the last size of its input")
    require(not np.isnan(x).any(), "cannot rank NaN")
    falling = x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable")[..., ::-1]
    places = falling[..., :count]
    return [np.take_along_axis(x, places, -1), places]


def _infer_nth_element(x: Value, n: Value, **_: bool) -> Inferred:
    at_least_rank(x, 1, "input")
    indices(n, 1)
    return x.element, x.shape and x.shape[:-1]


def _nth_element(x: Array, n: Array, reverse: bool) -> Any:
    require(0 <= n.item() < x.shape[-1], "its n is outside the last size of its input")
    return _top_k(x, x.shape[-1])[0][..., n.item() if reverse else -1 - n.item()]


def _infer_in_top_k(predictions: Value, targets: Value, k: Value | int) -> Inferred:
    index_entries(targets)
    if isinstance(k, Value):
        indices(k, 1)
    rows, (count,) = of_rank(predictions, 2, "predictions")[0], of_rank(targets, 1, "targets")
    return BOOL, (equal_size(rows, count, "the numbers of rows and of targets"),)


def _in_top_k(predictions: Array, targets: Array, k: Array | int) -> Any:
    """Ties are all in. A row that is not finite, or a target outside it, gives false."""
    require(len(predictions) == len(targets), "needs a target for each row")
    is_target = np.arange(predictions.shape[1]) == targets[:, None]
    own = np.where(is_target, predictions, 0).sum(1, keepdims=True)
    return is_target.any(1) & np.isfinite(predictions).all(1) & ((predictions > own).sum(1) < k)


TOP_K = Semantics(_infer_top_k, _top_k, effects=Effect.MAY_FAIL)
TOP_FIXED_K = TOP_K._replace(infer=lambda x, k, **_: _top_shapes(x, k, I32))
NTH_ELEMENT = Semantics(_infer_nth_element, _nth_element, effects=Effect.MAY_FAIL)
IN_TOP_K = Semantics(_infer_in_top_k, _in_top_k)
