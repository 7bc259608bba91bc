"""Sizes that may be symbols, so that shape rules can tell that two `?` are the same size."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import TypeAlias, TypeGuard

LARGEST_SIZE = 2**63 - 1
_MOST_FACTORS = 8
_symbol_ids = itertools.count()


class Symbolic:
    """A positive multiple of a product of run-time sizes, such as `12 * batch`.

    `==` means "provably equal". Arithmetic that leaves this form gives UNKNOWN, an integer of
    either sign that equals nothing.
    """

    __slots__ = ("scale", "symbols")

    def __init__(self, scale: int, symbols: tuple[int, ...]) -> None:
        self.scale = scale
        self.symbols = symbols

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Symbolic)
            and self is not UNKNOWN
            and (self.scale, self.symbols) == (other.scale, other.symbols)
        )

    def __hash__(self) -> int:
        return hash((self.scale, self.symbols))

    def __repr__(self) -> str:
        return "?"

    def __mul__(self, other: Size) -> Size:
        if not isinstance(other, Symbolic):
            if other == 0:
                return 0
            known = 0 < self.scale * other <= LARGEST_SIZE
            return Symbolic(self.scale * other, self.symbols) if known else UNKNOWN
        symbols = tuple(sorted(self.symbols + other.symbols))
        if self is UNKNOWN or other is UNKNOWN or len(symbols) > _MOST_FACTORS:
            return UNKNOWN
        return Symbolic(self.scale * other.scale, symbols)

    def __add__(self, other: Size) -> Size:
        if isinstance(other, Symbolic) and self.symbols and self.symbols == other.symbols:
            return Symbolic(self.scale + other.scale, self.symbols)
        return self if other == 0 else UNKNOWN

    def __sub__(self, other: Size) -> Size:
        return self if other == 0 else UNKNOWN

    def __floordiv__(self, other: Size) -> Size:
        divisor = other if isinstance(other, Symbolic) else Symbolic(other, ())
        if self is UNKNOWN or divisor.scale <= 0 or self.scale % divisor.scale:
            return UNKNOWN
        left = list(self.symbols)
        for symbol in divisor.symbols:
            if symbol not in left:
                return UNKNOWN
            left.remove(symbol)
        scale = self.scale // divisor.scale
        return Symbolic(scale, tuple(left)) if left else scale

    def __rsub__(self, other: int) -> Size:
        return UNKNOWN

    __rfloordiv__ = __rsub__
    __rmul__ = __mul__
    __radd__ = __add__


Size: TypeAlias = int | Symbolic
Shape: TypeAlias = tuple[Size, ...]

UNKNOWN = Symbolic(0, ())


def fresh_symbol() -> Symbolic:
    return Symbolic(1, (next(_symbol_ids),))


def is_static(shape: Shape | None) -> TypeGuard[tuple[int, ...]]:
    return shape is not None and Symbolic not in map(type, shape)


def differ(a: Size, b: Size) -> bool:
    """Whether two sizes are provably not equal."""
    return isinstance(a, int) and isinstance(b, int) and a != b


def compatible(a: Shape | None, b: Shape | None) -> bool:
    if a is None or b is None or a == b:
        return True
    return len(a) == len(b) and not any(map(differ, a, b))


def most_precise(preferred: Size, other: Size) -> Size:
    """The better description of one size, given two that both hold."""
    return other if isinstance(other, int) or preferred is UNKNOWN else preferred


def either_shape(a: Shape | None, b: Shape | None) -> Shape | None:
    """What holds of a value that has one of the two."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(m if m == n else UNKNOWN for m, n in zip(a, b, strict=True))


def product(sizes: Iterable[Size]) -> Size:
    total: Size = 1
    for size in sizes:
        total = total * size
    return total


def ceil_div(size: Size, divisor: int) -> Size:
    return -(-size // divisor) if isinstance(size, int) else size // divisor


def show_shape(shape: Shape | None) -> str:
    return "unranked" if shape is None else f"[{', '.join(map(repr, shape))}]"
