"""Ops that combine the elements along axes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, ElementType, Inferred, Semantics, Value
from tflower.kernels.checks import axis_operand, index_entries, require, with_size, wrap_axis
from tflower.kernels.elementwise import DIV


def _infer_reduction(x: Value, axes: Value, keep_dims: bool) -> Inferred:
    require((axes.rank or 0) <= 1, "its axes must be a scalar or a vector")
    index_entries(axes)
    chosen = axes.ints()
    if x.shape is None:
        return x.element, None
    if chosen is None:
        return x.element, (UNKNOWN,) * len(x.shape) if keep_dims else None
    reduced = {wrap_axis(axis, len(x.shape)) for axis in chosen}
    sizes = [(1 if i in reduced else size, i in reduced) for i, size in enumerate(x.shape)]
    return x.element, tuple(size for size, gone in sizes if keep_dims or not gone)


def _reduction(function: Callable[..., Any], **traits: Any) -> Semantics:
    def kernel(x: Array, axes: Array, keep_dims: bool) -> Any:
        chosen = {wrap_axis(axis, x.ndim) for axis in axes.ravel().tolist()}
        return function(x, axis=tuple(chosen), keepdims=keep_dims)

    return Semantics(_infer_reduction, kernel, **traits)


def _sum(x: Array, **options: Any) -> Any:
    """Floats add up in double precision, so the order of addition does not show."""
    return np.sum(x, dtype=None if x.dtype.kind in "iuc" else np.float64, **options)


def _mean(x: Array, axis: tuple[int, ...], keepdims: bool) -> Any:
    total = np.asarray(_sum(x, axis=axis, keepdims=keepdims))
    count = max(math.prod(x.shape[a] for a in axis), x.dtype.kind in "iu")
    assert DIV.kernel
    return DIV.kernel(total, np.asarray(count, total.dtype))


def extreme(dtype: np.dtype[Any], largest: bool) -> Any:
    if dtype.kind == "b":
        return largest
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if largest else np.iinfo(dtype).min
    return np.inf if largest else -np.inf


def finite_extreme(dtype: np.dtype[Any], largest: bool) -> Any:
    """numpy's `finfo` does not know bf16."""
    end = extreme(dtype, largest)
    return end if dtype.kind in "biu" else np.nextafter(dtype.type(end), dtype.type(0))


def _infer_position(x: Value, axis: Value, output_type: ElementType) -> Inferred:
    if x.shape is None:
        return output_type, None
    chosen = axis_operand(axis, len(x.shape))
    if chosen is None:
        return output_type, (UNKNOWN,) * (len(x.shape) - 1)
    return output_type, with_size(x.shape, chosen)


def _infer_scan(x: Value, axis: Value, **_: bool) -> Inferred:
    if x.shape is not None:
        axis_operand(axis, len(x.shape))
    return x.element, x.shape


def _scan(combine: np.ufunc) -> Semantics:
    def kernel(x: Array, axis: Array, exclusive: bool, reverse: bool) -> Array:
        step = -1 if reverse else 1
        rows = np.moveaxis(x, axis.item(), 0)[::step]
        if exclusive:
            rows = np.concatenate([np.full_like(rows[:1], combine.identity), rows[:-1]])
        return np.moveaxis(combine.accumulate(rows)[::step], 0, axis.item())

    return Semantics(_infer_scan, kernel)


def _norm(x: Array, **options: Any) -> Any:
    return np.sqrt(np.asarray(_sum(x * x.conj(), **options)).astype(x.dtype))


SUM = _reduction(_sum)
MEAN = _reduction(_mean)
PROD = _reduction(np.prod, size_operands=slice(1))
MAX = _reduction(lambda x, **how: np.max(x, initial=extreme(x.dtype, largest=False), **how))
MIN = _reduction(lambda x, **how: np.min(x, initial=extreme(x.dtype, largest=True), **how))
ALL = _reduction(np.all)
ANY = _reduction(np.any)
ARG_MAX = Semantics(_infer_position, lambda x, axis, **_: np.argmax(x, axis.item()))
ARG_MIN = Semantics(_infer_position, lambda x, axis, **_: np.argmin(x, axis.item()))
EUCLIDEAN_NORM = _reduction(_norm)
L2_LOSS = Semantics(lambda x: (x.element, ()), lambda x: _sum(x * x) / 2)
CUMSUM = _scan(np.add)
CUMPROD = _scan(np.multiply)
CUMULATIVE_LOGSUMEXP = _scan(np.logaddexp)
