"""Quantized types from ranges, and constants in such types."""

import math
from collections.abc import Sequence

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.schemes import Range
from tflower.ir import Array, Dense, ElementType, TensorType, Value
from tflower.ir.dense import derive
from tflower.ir.types import F32, I8, I16, Quantization, QuantizedType, bits_of, quantized_type

STORAGE = {8: I8, 16: I16}
RELU_RANGES = {
    "RELU": Range(0, math.inf),
    "RELU6": Range(0, 6),
    "RELU_N1_TO_1": Range(-1, 1),
    "RELU_0_TO_1": Range(0, 1),
}
"""By the name of the builtin, or of the fused activation."""
_SMALLEST_SCALE = 2.0**-60
"""So that a product of two scales is still a normal float."""


def with_parameters(storage: ElementType, scale: float, zero_point: int) -> QuantizedType:
    return quantized_type(Quantization(storage, F32, (float(np.float32(scale)),), (zero_point,)))


def covering(values: Range, bits: int) -> QuantizedType:
    """The finest type for activations that holds 0 exactly, and all `values` within half a step."""
    if bits == 16:
        return centred(values, bits)
    scale = max(values.width / 255 or 2.0**-bits, _SMALLEST_SCALE)
    return with_parameters(I8, scale, round(-128 - min(values.low, 0) / scale))


def centred(values: Range, bits: int) -> QuantizedType:
    """As `covering`, with a zero point of 0."""
    scale = max(values.high, -values.low) / (2 ** (bits - 1) - 1)
    return with_parameters(STORAGE[bits], max(scale or 2.0**-bits, _SMALLEST_SCALE), 0)


def symmetric(storage: ElementType, scales: Array, axis: int) -> QuantizedType:
    """With one scale for the tensor, or one for each index of `axis`."""
    listed = tuple(scales.astype(np.float32).tolist())
    blocks = ((axis, 1),) if len(listed) > 1 else ()
    return quantized_type(Quantization(storage, F32, listed, (0,) * len(listed), blocks))


def parameters_of(element: ElementType) -> tuple[float, int]:
    assert isinstance(element, QuantizedType)
    return element.quantization.scales[0], element.quantization.zero_points[0]


def storage_limits(storage: ElementType) -> tuple[int, int]:
    count = 1 << bits_of(storage)
    return (0, count - 1) if storage.dtype.kind == "u" else (-count // 2, count // 2 - 1)


def held_by(element: QuantizedType) -> Range:
    given = element.quantization
    ends = np.array(storage_limits(given.storage))[:, None]
    reals = (ends - np.array(given.zero_points)) * np.array(given.scales)
    return Range(float(reals.min()), float(reals.max()))


def to_integers(values: Array, element: QuantizedType) -> Array:
    """For a type with one scale."""
    scale, zero_point = parameters_of(element)
    with np.errstate(over="ignore"):
        levels = np.rint(values / np.float32(scale)) + zero_point
    stored: Array = np.clip(levels, *storage_limits(element.quantization.storage))
    return stored.astype(element.dtype)


def to_floats(stored: Array, element: QuantizedType) -> Array:
    given = element.quantization
    shape = [1] * stored.ndim
    for axis, _ in given.blocks:
        shape[axis] = -1
    scales, zeros = (np.array(p, np.float32).reshape(shape) for p in given[2:4])
    return np.asarray((stored - zeros) * scales, np.float32)


def extent_of(constant: Dense) -> Range:
    values = constant.array()
    return Range(float(values.min(initial=0)), float(values.max(initial=0)))


def hull(ranges: Sequence[Range]) -> Range:
    return Range(min(each.low for each in ranges), max(each.high for each in ranges))


def stored_constant(stored: Dense, element: QuantizedType) -> Value:
    return tfl.pseudo_qconst(qtype=TensorType(element, stored.shape), value=stored)


def quantized_constant(constant: Dense, element: QuantizedType) -> Value:
    storage, recipe = element.quantization.storage, ("quantize", element)
    stored = derive(recipe, lambda x: to_integers(x, element), [constant], storage, constant.shape)
    return stored_constant(stored, element)
