"""Ops that make a tensor from a few numbers."""

import math
from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Dense, Effect, Inferred, InvalidOp, Semantics, Value
from tflower.kernels.checks import (
    as_shape,
    index_entries,
    indices,
    of_rank,
    same_element,
    shape_operand,
    wrap_axis,
)


def _infer_constant(value: Dense, **_: Any) -> Inferred:
    return value.element, value.shape


def zero_of(dtype: np.dtype[Any]) -> Array:
    """For strings, the empty one."""
    return np.array(b"" if dtype.hasobject else 0, dtype)


def _infer_fill(dims: Value, value: Value) -> Inferred:
    of_rank(value, 0, "value")
    return value.element, shape_operand(dims)


def _range_length(start: Array, limit: Array, delta: Array) -> int:
    if start.dtype.kind in "bcO":
        raise InvalidOp("needs real numbers for its bounds")
    if delta == 0 or not np.isfinite([start, limit, delta]).all():
        raise InvalidOp("needs finite bounds, and a step that is not 0")
    if (limit > start and delta < 0) or (limit < start and delta > 0):
        raise InvalidOp("its step points away from its limit")
    if start.dtype.kind in "iu":
        return len(range(start.item(), limit.item(), delta.item()))
    with np.errstate(all="ignore"):
        steps = float(abs((limit - start) / delta))
    if not math.isfinite(steps):
        raise InvalidOp("has too many elements")
    return math.ceil(steps)


def _infer_range(*bounds: Value) -> Inferred:
    element = same_element(*bounds)
    for bound in bounds:
        of_rank(bound, 0, "bound")
    known = [bound.constant.array() for bound in bounds if bound.constant is not None]
    if len(known) == len(bounds):
        return element, (_range_length(*known),)
    start, limit, delta = bounds
    if element.is_integer and start.ints() == (0,) and delta.ints() == (1,):
        return element, as_shape(indices(limit, 1))
    return element, (UNKNOWN,)


def _range(start: Array, limit: Array, delta: Array) -> Any:
    return start + np.arange(_range_length(start, limit, delta)).astype(start.dtype) * delta


def _infer_stepped_range(*bounds: Value) -> Inferred:
    element = same_element(*bounds)
    for bound in bounds:
        of_rank(bound, 0, "bound")
    try:
        return _infer_range(*bounds)
    except InvalidOp:
        return element, (UNKNOWN,)  # It is for the kernel to refuse such numbers.


def _stepped_range(start: Array, limit: Array, delta: Array) -> Array:
    steps = np.full(_range_length(start, limit, delta), delta)
    steps[:1] = start
    return np.add.accumulate(steps, dtype=start.dtype)


def _infer_one_hot(labels: Value, depth: Value, on: Value, off: Value, axis: int) -> Inferred:
    index_entries(labels)
    element = same_element(on, off)
    if labels.shape is None:
        return element, None
    at = wrap_axis(axis, len(labels.shape) + 1)
    return element, as_shape((*labels.shape[:at], *indices(depth, 1), *labels.shape[at:]))


def _one_hot(labels: Array, depth: Array, on: Array, off: Array, axis: int) -> Array:
    return np.moveaxis(np.where(labels[..., None] == np.arange(depth.item()), on, off), -1, axis)


CONSTANT = Semantics(_infer_constant, lambda value, **_: value.array(), is_constant=True)
FILL = Semantics(_infer_fill, lambda dims, value: np.broadcast_to(value, dims.ravel().tolist()))
RANGE = Semantics(_infer_range, _range)
STEPPED_RANGE = Semantics(_infer_stepped_range, _stepped_range, effects=Effect.MAY_FAIL)
"""Adds its step again and again, so floats drift from `RANGE`'s start + i * delta."""
ZEROS_LIKE = Semantics(lambda x: (x.element, x.shape), np.zeros_like)
ONE_HOT = Semantics(_infer_one_hot, _one_hot)
