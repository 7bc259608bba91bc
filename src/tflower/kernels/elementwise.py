"""Ops that work on each element alone, after broadcasting."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from tflower.ir import Array, Effect, ElementType, Inferred, InvalidOp, Operation, Semantics, Value
from tflower.ir.sizes import differ
from tflower.ir.types import BOOL, NARROW_BITS, Kind, QuantizedType, bits_of
from tflower.kernels.checks import as_shape, broadcast, equal_shape, require, same_element

_EVERY_OPERAND = slice(None)


def infer_like_input(x: Value, *_: Value, **__: Any) -> Inferred:
    return x.element, x.shape


def infer_broadcast(*operands: Value, **_: Any) -> Inferred:
    shape = operands[0].shape
    for operand in operands[1:]:
        try:
            shape = broadcast(shape, operand.shape)
        except InvalidOp as problem:
            raise InvalidOp(f"{problem}, in {operands[0].type} and {operand.type}") from None
    return same_element(*operands), shape


def _infer_comparison(x: Value, y: Value, **_: Any) -> Inferred:
    return BOOL, infer_broadcast(x, y)[1]


def _infer_select(condition: Value, x: Value, y: Value) -> Inferred:
    require(condition.element is BOOL, "its condition must be boolean")
    element, shape = infer_broadcast(x, y)
    if shape is None:  # The other two must still fit.
        broadcast(condition.shape, y.shape if x.shape is None else x.shape)
    return element, broadcast(condition.shape, shape)


def unary(kernel: Callable[..., Any]) -> Semantics:
    return Semantics(infer_like_input, kernel, elementwise=True)


def binary(kernel: Callable[..., Any], **traits: Any) -> Semantics:
    return Semantics(infer_broadcast, kernel, elementwise=True, **traits)


def predicate(kernel: Callable[..., Any]) -> Semantics:
    return Semantics(lambda x: (BOOL, x.shape), kernel, elementwise=True)


def for_elements(takes: Callable[[ElementType], bool], semantics: Semantics) -> Semantics:
    """The same op, which is valid only for some element types."""

    def verify(op: Operation) -> None:
        element = op.operands[0].element
        require(takes(element) or element.is_opaque, f"is not defined for {element}")

    return semantics._replace(verify=verify)


def _comparison(function: np.ufunc, commutative: bool = False) -> Semantics:
    def kernel(x: Array, y: Array, **_: Any) -> Any:
        return function(x, y)

    return Semantics(_infer_comparison, kernel, elementwise=True, commutative=commutative)


def in_double(function: Callable[[float], float]) -> Callable[[Array], Array]:
    """A function of `math` that numpy lacks, for arrays."""
    return lambda x: np.vectorize(function, otypes=[float])(x.astype(float))


def _check_division(x: Array, y: Array) -> None:
    if x.dtype.kind in "iu":
        overflows = x.dtype.kind == "i" and ((x == np.iinfo(x.dtype).min) & (y == -1)).any()
        if overflows or (y == 0).any():
            raise ArithmeticError("integer division by zero, or with overflow")


def quotient_of(x: Array, y: Array) -> Any:
    """Integers round towards zero."""
    return (x - np.fmod(x, y)) // y if x.dtype.kind in "iu" else x / y


def _divide(x: Array, y: Array) -> Any:
    _check_division(x, y)
    return quotient_of(x, y)


def _remainder(x: Array, y: Array) -> Any:
    _check_division(x, y)
    return np.fmod(x, y)


def _truncate_divide(x: Array, y: Array) -> Any:
    return _divide(x, y) if x.dtype.kind in "iu" else np.trunc(x / y)


def _floor_divide(x: Array, y: Array) -> Any:
    _check_division(x, y)
    # For floats numpy floors the exact quotient, and TensorFlow the rounded one.
    return x // y if x.dtype.kind in "iuO" else np.floor(x / y)


def _floor_mod(x: Array, y: Array) -> Any:
    _check_division(x, y)
    return np.mod(x, y)


def cast(x: Array, element: ElementType) -> Any:
    if x.dtype == object and element.is_integer:
        return x  # Symbolic sizes.
    if x.dtype.kind == "c" and element.kind is not Kind.COMPLEX:
        x = x.real
    return x.astype(element.dtype)


def _integer_range(element: ElementType) -> tuple[int, int]:
    bits = bits_of(element)
    least = -(2 ** (bits - 1)) if element.dtype.kind == "i" else 0
    return least, least + 2**bits - 1


def saturating_cast(x: Array, element: ElementType) -> Any:
    """A float out of an integer's range gives the nearer end, and NaN the upper one."""
    if x.dtype == object or not element.is_integer:
        return cast(x, element)
    least, most = _integer_range(element)
    if x.dtype.kind in "biu":
        low_bits = x.astype(element.dtype)
        is_narrow = element in NARROW_BITS
        return (low_bits - least) % (most - least + 1) + least if is_narrow else low_bits
    real = x.real.astype(float)
    fits = real < most + 1
    inside = np.where(fits, np.maximum(real, least), 0).astype(element.dtype)
    return np.where(fits, inside, np.array(most, element.dtype))


def _width(element: ElementType) -> int:
    stored = element.quantization.storage if isinstance(element, QuantizedType) else element
    require(stored.is_number and stored not in NARROW_BITS, f"cannot take {element} as bytes")
    return stored.dtype.itemsize


def infer_bitcast(
    x: Value, element: ElementType, width: Callable[[ElementType], int] = _width
) -> Inferred:
    """The narrower type has a last axis more, for the parts of one wider element."""
    if Kind.UNKNOWN in (x.element.kind, element.kind):
        return element, None
    old, new = width(x.element), width(element)
    if x.shape is None or old == new:
        return element, x.shape
    if old > new:
        return element, as_shape((*x.shape, old // new))
    if not x.shape or differ(x.shape[-1], new // old):
        raise InvalidOp(f"needs a last size of {new // old} to make {element} from {x.type}")
    return element, x.shape[:-1]


def bitcast(x: Array, element: ElementType) -> Any:
    old, new = x.dtype.itemsize, element.dtype.itemsize
    shape = x.shape if old == new else (*x.shape, old // new) if old > new else x.shape[:-1]
    return np.frombuffer(x.tobytes(), element.dtype).reshape(shape)


def _right_shift(x: Array, y: Array) -> Any:
    return x >> np.clip(y, 0, 8 * x.dtype.itemsize - 1)


ABS = unary(np.abs)
CEIL = unary(np.ceil)
COS = unary(np.cos)
ERF = unary(in_double(math.erf))
ERFC = unary(in_double(math.erfc))
EXP = unary(np.exp)
EXPM1 = unary(np.expm1)
FLOOR = unary(np.floor)
IS_FINITE = predicate(np.isfinite)
LOG = unary(np.log)
LOG1P = unary(np.log1p)
LOGICAL_NOT = unary(np.logical_not)
NEG = unary(np.negative)
ROUND = unary(np.round)
RSQRT = unary(lambda x: 1 / np.sqrt(x.astype(np.promote_types(x.dtype, np.float32))))
SIGN = unary(np.sign)
SIN = unary(np.sin)
SQRT = unary(np.sqrt)
SQUARE = unary(np.square)

BITCAST = Semantics(infer_bitcast, bitcast)

ATAN2 = binary(np.arctan2)
BITWISE_XOR = binary(np.bitwise_xor, commutative=True)
RIGHT_SHIFT = binary(_right_shift)
ADD = binary(np.add, commutative=True, size_operands=_EVERY_OPERAND)
SUB = binary(np.subtract, size_operands=_EVERY_OPERAND)
MUL = binary(np.multiply, commutative=True, size_operands=_EVERY_OPERAND)
DIV = binary(_divide, effects=Effect.MAY_FAIL)
FLOOR_DIV = binary(_floor_divide, effects=Effect.MAY_FAIL, size_operands=_EVERY_OPERAND)
FLOOR_MOD = binary(_floor_mod, effects=Effect.MAY_FAIL)
TRUNCATE_DIV = binary(_truncate_divide, effects=Effect.MAY_FAIL)
TRUNCATE_MOD = binary(_remainder, effects=Effect.MAY_FAIL)
POW = binary(np.power, effects=Effect.MAY_FAIL)
MAXIMUM = binary(np.maximum, commutative=True)
MINIMUM = binary(np.minimum, commutative=True)
SQUARED_DIFFERENCE = binary(lambda x, y: np.conj(x - y) * (x - y), commutative=True)
LOGICAL_AND = binary(np.logical_and, commutative=True)
LOGICAL_OR = binary(np.logical_or, commutative=True)

EQUAL = _comparison(np.equal, commutative=True)
NOT_EQUAL = _comparison(np.not_equal, commutative=True)
LESS = _comparison(np.less)
LESS_EQUAL = _comparison(np.less_equal)
GREATER = _comparison(np.greater)
GREATER_EQUAL = _comparison(np.greater_equal)

SELECT = Semantics(_infer_select, np.where, elementwise=True)
ADD_N = Semantics(
    lambda *terms: (same_element(*terms), equal_shape(term.shape for term in terms)),
    lambda *terms: reduce(np.add, terms),
)
