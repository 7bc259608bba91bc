"""Ops that only old frozen graphs have."""

from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.matmul import MatMul
from tflower.ir import Array, ElementType, Inferred, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.types import F32
from tflower.kernels.checks import (
    equal_shape,
    of_rank,
    one_of_choices,
    require,
    same_element,
    wrap_axis,
)


def _infer_batch_norm(x: Value, *statistics: Value, **_: Any) -> Inferred:
    channels = of_rank(x, 4, "input")[-1:]
    equal_shape([channels, *(vector.shape for vector in statistics)])
    return same_element(x, *statistics), x.shape


def _batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    offset: Array,
    scale: Array,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Any:
    normal = (x - mean) / np.sqrt(variance + variance_epsilon)
    return (normal * scale if scale_after_normalization else normal) + offset


def _infer_sparse_product(
    x: Value, y: Value, transpose_a: bool, transpose_b: bool, **_: bool
) -> Any:
    """Its operands are dense tensors that hold many zeros, each of f32 or bf16."""
    assert MatMul.semantics.infer
    return MatMul.semantics.infer(
        Value(F32, x.shape), Value(F32, y.shape), transpose_a, transpose_b
    )


def _sparse_product(x: Array, y: Array, transpose_a: bool, transpose_b: bool, **_: bool) -> Any:
    x, y = x.astype(np.float32), y.astype(np.float32)
    return (x.T if transpose_a else x) @ (y.T if transpose_b else y)


def _infer_dequantize(
    x: Value, low: Value, high: Value, mode: str, axis: int, dtype: ElementType, **_: bool
) -> Inferred:
    one_of_choices(mode, ("MIN_COMBINED", "MIN_FIRST", "SCALED"), "mode")
    require(x.element.is_integer or x.element.is_opaque, f"takes integers, not {x.element}")
    if axis != -1 and x.shape is not None:
        equal_shape([(x.shape[wrap_axis(axis, len(x.shape))],), low.shape, high.shape])
    return dtype, x.shape


def _dequantize(
    x: Array, low: Array, high: Array, mode: str, narrow_range: bool, axis: int, **_: Any
) -> Any:
    shape = () if axis == -1 else (-1, *[1] * (x.ndim - 1 - axis))
    low, high, limits = low.reshape(shape), high.reshape(shape), np.iinfo(x.dtype)
    stored = x.astype(np.float32)
    if mode == "SCALED":
        step = high / limits.max
        return stored * (
            np.maximum(low / (limits.min + narrow_range), step) if limits.min else step
        )
    step = (high - low) / (limits.max - limits.min)
    if mode == "MIN_FIRST":  # The range is moved, so that 0 is one of its steps.
        nearest = np.copysign(np.floor(np.abs(low / step) + 0.5), low)
        low = np.where(high == low, low, nearest * step)
    return (stored - limits.min) * step + low


BatchNormWithGlobalNormalization = declare(
    "BatchNormWithGlobalNormalization",
    "x mean variance offset scale",
    Semantics(_infer_batch_norm, _batch_norm),
    variance_epsilon=float,
    scale_after_normalization=bool,
)
SparseMatMul = declare(
    "SparseMatMul",
    "x y",
    Semantics(_infer_sparse_product, _sparse_product),
    transpose_a=False,
    transpose_b=False,
    a_is_sparse=False,
    b_is_sparse=False,
)
Dequantize = declare(
    "Dequantize",
    "x low high",
    Semantics(_infer_dequantize, _dequantize),
    mode="MIN_COMBINED",
    narrow_range=False,
    axis=-1,
    dtype=result_element(F32),
)
