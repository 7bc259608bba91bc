"""The types in which Keras computes, where they are not those of the inputs."""

from typing import Any

import numpy as np

from tflower.dialects.tf.casting import cast_to
from tflower.errors import Unsupported
from tflower.formats.keras.building import clip
from tflower.formats.keras.calls import Call
from tflower.ir import ElementType, Value
from tflower.ir.types import (
    BOOL,
    F32,
    F64,
    HALVES,
    I32,
    I64,
    STRING,
    U32,
    U64,
    bits_of,
    element_of,
    float_limits,
)

EPSILON = 1e-7
"""The default of `keras.config.epsilon()`, which no file records."""

_NARROWER = {I64: I32, U64: U32, F64: F32}


def _has_64_bits(call: Call) -> bool:
    """Whether Keras 3 lets results be so wide."""
    backend = call.function.backend
    return backend == "tensorflow" or (backend != "jax" and call.version < (3, 12))


def promoted(call: Call, strong: set[ElementType], weak: set[type]) -> ElementType:
    """Any float wins over any integer, and a Python number has only a kind."""
    inexact = {e for e in strong if not e.is_integer and e is not BOOL}
    if not inexact and float in weak:
        return F32
    if STRING in strong:
        return STRING
    if strong <= {BOOL}:
        return I32 if int in weak else BOOL
    element = element_of(np.result_type(*(e.dtype for e in inexact or strong)))
    return element if _has_64_bits(call) else _NARROWER.get(element, element)


def inexact(call: Call, x: Value) -> Value:
    """Keras 3 casts for the ops that need floats, and TensorFlow does not."""
    if call.generation == 2 or not (x.element.is_integer or x.element is BOOL):
        return x
    is_wide = x.element in (I64, U64) and call.version >= (3, 16) and _has_64_bits(call)
    return cast_to(x, F64 if is_wide else F32)


def for_division(x: Value) -> Value:
    """As TensorFlow's `/` casts integers."""
    return cast_to(x, F64 if bits_of(x.element) > 16 else F32) if x.element.is_integer else x


def only_floats(call: Call, x: Value) -> Value:
    """For normalisations, which some releases of Keras 3 cast back to their input's type."""
    if call.generation == 3 and not x.element.is_float:
        raise Unsupported("Keras 3.16 truncates its results for integers; cast them to floats")
    return x


def rounded(x: Value, element: ElementType) -> Value:
    """We hold half precision as f32, so a value that makes a choice must first be rounded."""
    return cast_to(cast_to(x, element), F32) if element in HALVES else x


def limits_of(element: ElementType) -> tuple[Any, Any]:
    if element is BOOL:
        return 0, 1
    if element.is_integer:
        return np.iinfo(element.dtype).min, np.iinfo(element.dtype).max
    largest = float(float_limits(element).max)
    return -largest, largest


def saturated(x: Value, element: ElementType) -> Value:
    """Still in its own type, but within the range of the other."""
    (low, high), (lowest, highest) = limits_of(element), limits_of(x.element)
    limit = x.element.dtype.type(min(high, highest))
    if limit.item() > high:  # It was rounded up.
        limit = np.nextafter(limit, x.element.dtype.type(0))
    return clip(x, max(low, lowest), limit.item())
