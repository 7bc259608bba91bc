"""Patterns as data. Calling an op's declaration on patterns gives a pattern."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tflower.ir.declarations import OpDef


class Pattern:
    __slots__ = ()


class Capture(Pattern):
    """Matches a value and binds it, or its `Dense` if `constant`. A name binds one thing."""

    __slots__ = ("constant", "name")

    def __init__(self, name: str, constant: bool) -> None:
        self.name = name
        self.constant = constant


class OpPattern(Pattern):
    """Matches a result of one of `definitions`. With `operands` None, any operands do."""

    __slots__ = ("attrs", "captures", "definitions", "inner", "name", "operands", "single_use")

    def __init__(
        self,
        definitions: tuple[OpDef, ...],
        operands: tuple[Pattern, ...] | None = None,
        attrs: dict[str, Any] | None = None,
        name: str | None = None,
        single_use: bool = False,
    ) -> None:
        self.definitions = definitions
        self.operands = operands
        self.attrs = attrs or {}
        self.name = name
        self.single_use = single_use
        # The two kinds of operand, each with its place.
        placed = list(enumerate(operands or ()))
        self.captures = [(place, p) for place, p in placed if isinstance(p, Capture)]
        self.inner = [(place, p) for place, p in placed if isinstance(p, OpPattern)]

    def once(self) -> OpPattern:
        """Match only if nothing else uses the result, so that rewriting removes the op."""
        return OpPattern(self.definitions, self.operands, self.attrs, self.name, True)

    def bound_names(self) -> list[str]:
        names = [self.name] if self.name else []
        for operand in self.operands or ():
            assert isinstance(operand, Capture | OpPattern)
            names += [operand.name] if isinstance(operand, Capture) else operand.bound_names()
        return names

    def named(self, name: str) -> OpPattern:
        """Also bind the matched op."""
        return OpPattern(self.definitions, self.operands, self.attrs, name, self.single_use)


def one_of(*definitions: OpDef) -> Callable[..., OpPattern]:
    """Stands for any of several ops in a pattern; called with no operands, for any operands."""
    return lambda *operands, **attrs: OpPattern(definitions, operands or None, attrs)


class _Captures:
    def __init__(self, constant: bool) -> None:
        self._constant = constant

    def __getattr__(self, name: str) -> Capture:
        return Capture(name, self._constant)


Val = _Captures(constant=False)
"""`Val.x` matches any value, and passes it to the rule as `x`."""
Const = _Captures(constant=True)
"""`Const.k` matches a constant, and passes its `Dense` to the rule as `k`."""
