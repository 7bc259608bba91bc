"""Ops on the bits that hold each element."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.dialect import declare
from tflower.dialects.stablehlo.elementwise import on_elements
from tflower.dialects.stablehlo.numbers import arithmetic
from tflower.ir import Array, ElementType, Inferred, InvalidOp, OpDef, Semantics, Value
from tflower.ir.attributes import TypedInt, result_element
from tflower.ir.types import BOOL, I32, Kind, QuantizedType, bits_of
from tflower.kernels import elementwise as k
from tflower.kernels.checks import require


def _unsigned(x: Array) -> Array:
    return x.view(f"u{x.itemsize}")


def _shift(name: str, shift: Callable[[Array, Array], Any], view: str) -> OpDef:
    """A negative amount counts as a huge one, and shifts every bit out."""

    def kernel(x: Array, y: Array) -> Any:
        bits = x.view(f"{view}{x.itemsize}")
        return shift(bits, np.minimum(_unsigned(y), 8 * x.itemsize).astype(bits.dtype))

    return declare(name, "x y", on_elements((Kind.INTEGER,), k.binary(kernel)))


def _count_leading_zeros(x: Array) -> Any:
    bits = _unsigned(x).astype(np.uint64)
    return sum(bits < np.uint64(1 << place) for place in range(8 * x.itemsize))


def _width(element: ElementType) -> int:
    stored = element.quantization.storage if isinstance(element, QuantizedType) else element
    require(stored.is_number, f"cannot take {element} as bits")
    return 1 if stored is BOOL else bits_of(stored)


def _infer_bitcast(x: Value, element: ElementType) -> Inferred:
    if (x.element.kind is Kind.COMPLEX) != (element.kind is Kind.COMPLEX):
        raise InvalidOp(f"cannot make {element} from {x.element}, as only one is complex")
    return k.infer_bitcast(x, element, _width)


def _bitcast(x: Array, element: ElementType) -> Any:
    require((x.dtype == bool) == (element is BOOL), "has no reference implementation for i1")
    assert k.BITCAST.kernel
    return k.BITCAST.kernel(x, element)


def _infer_precision(x: Value, exponent_bits: int, mantissa_bits: int) -> Inferred:
    require(x.element.is_float or x.element.is_opaque, f"is not defined for {x.element}")
    if exponent_bits < 1 or mantissa_bits < 0:
        raise InvalidOp(f"no float has {exponent_bits} exponent and {mantissa_bits} mantissa bits")
    return x.element, x.shape


def _reduce_precision(x: Array, exponent_bits: int, mantissa_bits: int) -> Any:
    """Ties round to even, and the narrower format has no subnormal numbers."""
    one = _unsigned(np.ones((), x.dtype)).item()
    own_mantissa = (one & -one).bit_length() - 1
    rounded = x
    if (dropped := own_mantissa - mantissa_bits) > 0:
        bits = _unsigned(x)
        bits = (bits + (bits >> dropped & 1) + ((1 << dropped - 1) - 1)) >> dropped << dropped
        rounded = np.asarray(bits, _unsigned(x).dtype).view(x.dtype)
    values = rounded.astype(float)
    if exponent_bits < 8 * x.itemsize - 1 - own_mantissa:
        bias, size = 2 ** (exponent_bits - 1) - 1, np.abs(values)
        size = np.select([size >= 2.0 ** (bias + 1), size < 2.0 ** (1 - bias)], [np.inf, 0], size)
        values = np.copysign(size, values)
    return np.where(np.isnan(x), np.nan, values)


shift_left = _shift("shift_left", np.left_shift, "u")
shift_right_logical = _shift("shift_right_logical", np.right_shift, "u")
shift_right_arithmetic = _shift("shift_right_arithmetic", np.right_shift, "i")
popcnt = declare(
    "popcnt", "x", on_elements((Kind.INTEGER,), k.unary(lambda x: np.bitwise_count(_unsigned(x))))
)
count_leading_zeros = declare(
    "count_leading_zeros", "x", on_elements((Kind.INTEGER,), k.unary(_count_leading_zeros))
)
bitcast_convert = declare(
    "bitcast_convert",
    "x",
    arithmetic(Semantics(_infer_bitcast, _bitcast)),
    element=result_element(),
)
reduce_precision = declare(
    "reduce_precision",
    "x",
    arithmetic(Semantics(_infer_precision, _reduce_precision, elementwise=True)),
    # These defaults give the attributes their width. No float has them, so both must be given.
    exponent_bits=TypedInt(0, I32),
    mantissa_bits=TypedInt(-1, I32),
)
