"""Changing a tensor's type, and keeping its values within a type's range."""

import math
from typing import Any

from tflower.dialects import tf
from tflower.errors import Unsupported
from tflower.formats.keras.building import where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import limits_of, rounded, saturated
from tflower.formats.keras.ops.declaring import op
from tflower.formats.keras.ops.operands import as_dtype, tensor
from tflower.formats.keras.serialization import element_named
from tflower.ir import Value


@op(
    "Cast Array ConvertToTensor cast convert_to_tensor*",
    dtype_hint="",
    preferred_dtype="",
    sparse="",
    ragged="",
)
def _cast(call: Call, x: Any, dtype: str | None = None) -> Value:
    """A cast that changes nothing gives the very same tensor, which still has its mask."""
    y = tensor(x)
    if isinstance(x, Value) and dtype and element_named(dtype).is_integer:
        y = rounded(y, call.element_of(x))
    y = as_dtype(call, y, dtype)
    is_same = isinstance(x, Value) and call.element_of(x) is call.element_of(y)
    return call.with_mask(y, call.mask_of(x) if is_same else None)


op("keras.backend.cast_to_floatx")(lambda call, x: _cast(call, x, "float32"))


@op("SaturateCast dtypes.saturate_cast")
def saturate_cast(call: Call, x: Value, dtype: str) -> Value:
    return as_dtype(call, saturated(x, element_named(dtype)), dtype)


@op("NanToNum")
def _nan_to_num(
    call: Call, x: Value, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Value:
    if not x.element.is_float:
        return x
    largest = limits_of(call.element_of(x))[1]
    x = where(tf.IsNan(x), nan, x)
    x = where(tf.Equal(x, math.inf), largest if posinf is None else posinf, x)
    return where(tf.Equal(x, -math.inf), -largest if neginf is None else neginf, x)


@op("image.convert_image_dtype")
def convert_image(call: Call, x: Value, dtype: str, saturate: bool = False) -> Value:
    """Floats run from 0 to 1, and integers from 0 to their largest."""
    element = element_named(dtype)
    if element is x.element or (element.is_float and x.element.is_float):
        return as_dtype(call, x, dtype)
    if element.is_float:
        return as_dtype(call, as_dtype(call, x, dtype) * (1 / limits_of(x.element)[1]), dtype)
    if not x.element.is_float:
        raise Unsupported("it converts between two types of integers")
    return (saturate_cast if saturate else as_dtype)(call, x * (limits_of(element)[1] + 0.5), dtype)
