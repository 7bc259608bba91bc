"""Number literals as elements of a type."""

import numpy as np

from tflower.errors import quote
from tflower.ir import Array, ElementType
from tflower.ir.types import BOOL, bits_of

_LONGEST_INTEGER = 40


class BadNumber(Exception):
    pass


def numbers_of(literals: list[str], element: ElementType) -> Array:
    """A vector of booleans, integers or floats."""
    if element.is_float:
        return _floats(literals, element)
    if element is BOOL:
        truths = {"true": True, "1": True, "-1": True, "false": False, "0": False}
        return np.array([truths[n] if n in truths else _refuse(n, BOOL) for n in literals], bool)
    return np.array([_integer(literal, element) for literal in literals], element.dtype)


def wrapped(stored: Array, element: ElementType) -> Array:
    """Narrow integers from the low bits of their bytes."""
    spare = 8 - bits_of(element)
    widened: Array = (stored << spare) >> spare
    return widened


def _refuse(literal: str, element: ElementType) -> int:
    raise BadNumber(f"{quote(literal)} is not a value of type {element}")


def _whole(literal: str, element: ElementType) -> int:
    if "." in literal or literal[0] in "tf" or len(literal) > _LONGEST_INTEGER:
        return _refuse(literal, element)
    return int(literal, 16 if "x" in literal else 10)


def _integer(literal: str, element: ElementType) -> int:
    """MLIR's `i8` has no sign, so 255 and -1 are the same bits."""
    value, span = _whole(literal, element), 1 << bits_of(element)
    is_signed = element.dtype.kind == "i"
    if not (-span // 2 if is_signed else 0) <= value < span:
        return _refuse(literal, element)
    return value - span if is_signed and value >= span // 2 else value


def _floats(literals: list[str], element: ElementType) -> Array:
    """A hex literal gives the bits."""
    patterns = {}
    for index, literal in enumerate(literals):
        if "x" in literal or literal[0] in "tf":
            patterns[index] = _whole(literal, element)
            if not 0 <= patterns[index] < 1 << bits_of(element):
                _refuse(literal, element)
    decimals = [0.0 if index in patterns else float(n) for index, n in enumerate(literals)]
    with np.errstate(all="ignore"):
        values = np.array(decimals, np.float64).astype(element.dtype)
    bits = values.view(f"u{values.itemsize}")
    bits[list(patterns)] = np.array(list(patterns.values()), bits.dtype)
    return values
