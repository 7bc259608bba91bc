"""Float arithmetic on sizes, redone in integers, since shape refinement folds no floats.

It must give what the floats would. So it covers what they compute exactly, and one division by a
constant if its result is then rounded to a whole number: rounding cannot take it past one.
"""

from __future__ import annotations

from collections.abc import Callable

from tflower.dialects import stablehlo
from tflower.ir import ElementType, OpDef, Value
from tflower.ir.types import F32, F64, I64
from tflower.passes.stablehlo.sizes import (
    Extent,
    RunTimeInt,
    as_scalar,
    converted,
    if_negative,
    least,
    most,
    packed,
)
from tflower.rewrite import Unsupported

INEXACT = "a size goes through floats that may round; fix the dynamic sizes with --input-shape"

_EXACT_BELOW = {F32: 2**23, F64: 2**52}
_LARGEST_PART = 2**20


class Fraction:
    """`excess` is negative as long as every float so far had room for its numerator."""

    def __init__(
        self, numerator: Extent, denominator: int, element: ElementType, *sources: Fraction
    ) -> None:
        if element not in _EXACT_BELOW or denominator > _LARGEST_PART:
            raise Unsupported(INEXACT)
        self.numerator = numerator
        self.denominator = denominator
        self.element = element
        self.excess: Extent = _magnitude(numerator) - _EXACT_BELOW[element]
        for source in sources:
            self.excess = most(self.excess, source.excess)

    @property
    def is_exact(self) -> bool:
        return self.denominator.bit_count() == 1

    def integer(self, element: ElementType) -> Value:
        """Refinement folds a `dynamic_slice` only of equal elements. So where the floats would
        have rounded, the size stays open, and compiling fails."""
        whole = _towards_zero(self.numerator, self.denominator)
        pair = packed([whole, whole + if_negative(self.excess, 0, 1)], I64)
        first = stablehlo.dynamic_slice(pair, as_scalar(0), slice_sizes=(1,))
        return converted(stablehlo.reshape(first, shape=()), element)


def of_integer(x: Value, element: ElementType) -> Fraction:
    return Fraction(RunTimeInt(converted(x, I64)), 1, element)


def of_number(number: float, element: ElementType) -> Fraction:
    if not abs(number) <= _LARGEST_PART:
        raise Unsupported(INEXACT)
    return Fraction(*number.as_integer_ratio(), element)


def apply(operator: OpDef, *operands: Fraction) -> Fraction:
    first, last = operands[0], operands[-1]
    if operator in _ROUNDINGS:
        return Fraction(
            _ROUNDINGS[operator](first.numerator, first.denominator), 1, first.element, first
        )
    if operator in _SIGNS:
        return Fraction(_SIGNS[operator](first.numerator), first.denominator, first.element, first)
    if operator not in _BINARY or not (first.is_exact and last.is_exact):
        raise Unsupported(INEXACT)
    return Fraction(*_BINARY[operator](first, last), first.element, first, last)


def _magnitude(number: Extent) -> Extent:
    return most(number, 0 - number)


def _floor(numerator: Extent, denominator: int) -> Extent:
    below = 0 - (denominator - 1 - numerator) // denominator
    return if_negative(numerator, below, numerator // denominator)


def _ceil(numerator: Extent, denominator: int) -> Extent:
    return 0 - _floor(0 - numerator, denominator)


def _towards_zero(numerator: Extent, denominator: int) -> Extent:
    return if_negative(numerator, _ceil(numerator, denominator), numerator // denominator)


def _nearest_even(numerator: Extent, denominator: int) -> Extent:
    raised = 2 * numerator + denominator
    up = _floor(raised, 2 * denominator)
    return up - if_negative(up * 2 * denominator - raised, 0, _magnitude(up) % 2)


_Binary = Callable[[Fraction, Fraction], tuple[Extent, int]]


def _over_one_denominator(combine: Callable[[Extent, Extent], Extent]) -> _Binary:
    def combined(a: Fraction, b: Fraction) -> tuple[Extent, int]:
        common = max(a.denominator, b.denominator)
        return combine(*(x.numerator * (common // x.denominator) for x in (a, b))), common

    return combined


def _quotient(a: Fraction, b: Fraction) -> tuple[Extent, int]:
    if not isinstance(b.numerator, int) or not b.numerator:
        raise Unsupported(INEXACT)
    sign = 1 if b.numerator > 0 else -1
    return a.numerator * (b.denominator * sign), a.denominator * abs(b.numerator)


_ROUNDINGS = {
    stablehlo.floor: _floor,
    stablehlo.ceil: _ceil,
    stablehlo.round_nearest_even: _nearest_even,
}
_SIGNS: dict[OpDef, Callable[[Extent], Extent]] = {
    stablehlo.negate: lambda number: 0 - number,
    stablehlo.abs_: _magnitude,
}
_BINARY: dict[OpDef, _Binary] = {
    stablehlo.add: _over_one_denominator(lambda a, b: a + b),
    stablehlo.subtract: _over_one_denominator(lambda a, b: a - b),
    stablehlo.maximum: _over_one_denominator(most),
    stablehlo.minimum: _over_one_denominator(least),
    stablehlo.multiply: lambda a, b: (a.numerator * b.numerator, a.denominator * b.denominator),
    stablehlo.divide: _quotient,
}
