"""Changing a tensor's type, and keeping its values within a type's range."""

import math
from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.errors import Unsupported
from tflower.formats.keras.building import clip, where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.ops.declaring import op
from tflower.formats.keras.ops.operands import tensor, typed
from tflower.formats.keras.serialization import element_named
from tflower.ir import ElementType, Value
from tflower.ir.types import BOOL


@op(
    "Cast Array ConvertToTensor cast convert_to_tensor*",
    dtype_hint="",
    preferred_dtype="",
    sparse="",
    ragged="",
)
def _cast(call: Call, x: Any, dtype: str | None = None) -> Value:
    """A cast that changes nothing gives the very same tensor, which still has its mask."""
    y = typed(call, tensor(x), dtype)
    is_same = isinstance(x, Value) and call.element_of(x) is call.element_of(y)
    return call.with_mask(y, call.mask_of(x) if is_same else None)


op("keras.backend.cast_to_floatx")(lambda call, x: _cast(call, x, "float32"))


def _limits(element: ElementType) -> tuple[Any, Any]:
    import ml_dtypes  # Slow to import, and seldom needed.

    if element is BOOL:
        return 0, 1
    if element.is_integer:
        return np.iinfo(element.dtype).min, np.iinfo(element.dtype).max
    largest = float(ml_dtypes.finfo(element.dtype).max)  # type: ignore[no-untyped-call]
    return -largest, largest


@op("SaturateCast dtypes.saturate_cast")
def saturate_cast(call: Call, x: Value, dtype: str) -> Value:
    (low, high), (lowest, highest) = _limits(element_named(dtype)), _limits(x.element)
    limit = x.element.dtype.type(min(high, highest))
    if limit.item() > high:  # It was rounded up.
        limit = np.nextafter(limit, x.element.dtype.type(0))
    return typed(call, clip(x, max(low, lowest), limit.item()), dtype)


@op("NanToNum")
def _nan_to_num(
    call: Call, x: Value, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Value:
    if not x.element.is_float:
        return x
    largest = _limits(call.element_of(x))[1]
    x = where(tf.IsNan(x), nan, x)
    x = where(tf.Equal(x, math.inf), largest if posinf is None else posinf, x)
    return where(tf.Equal(x, -math.inf), -largest if neginf is None else neginf, x)


@op("image.convert_image_dtype")
def convert_image(call: Call, x: Value, dtype: str, saturate: bool = False) -> Value:
    """Floats run from 0 to 1, and integers from 0 to their largest."""
    element = element_named(dtype)
    if element is x.element or (element.is_float and x.element.is_float):
        return typed(call, x, dtype)
    if element.is_float:
        return typed(call, typed(call, x, dtype) * (1 / _limits(x.element)[1]), dtype)
    if not x.element.is_float:
        raise Unsupported("it converts between two types of integers")
    return (saturate_cast if saturate else typed)(call, x * (_limits(element)[1] + 0.5), dtype)
