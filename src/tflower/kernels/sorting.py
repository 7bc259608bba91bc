"""Ops that rank elements."""

import numpy as np

from tflower.ir import Array, Effect, ElementType, Inferred, InvalidOp, Semantics, Value
from tflower.kernels.checks import (
    as_shape,
    indices,
    require,
)


def _infer_top_k(x: Value, k: Value, index_type: ElementType, **_: bool) -> list[Inferred]:
    require(x.rank != 0, "its input must have rank 1 or more, but is a scalar")
    (count,) = indices(k, 1)
    if x.shape is None:
        return [(x.element, None), (index_type, None)]
    if isinstance(count, int) and isinstance(x.shape[-1], int) and count > x.shape[-1]:
        raise InvalidOp(f"its k is {count}, but the last size of its input is {x.shape[-1]}")
    shape = as_shape((*x.shape[:-1], count))
    return [(x.element, shape), (index_type, shape)]


def _top_k(x: Array, k: Array, **_: object) -> list[Array]:
    """Of equal elements, the earlier comes first."""
    require(0 <= k.item() <= x.shape[-1], "its k is outside the last size of its input")
    require(not np.isnan(x).any(), "cannot rank NaN")
    falling = x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable")[..., ::-1]
    places = falling[..., : k.item()]
    return [np.take_along_axis(x, places, -1), places]


TOP_K = Semantics(_infer_top_k, _top_k, effects=Effect.MAY_FAIL)
