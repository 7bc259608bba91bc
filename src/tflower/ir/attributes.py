"""The kinds of attribute that Python has no type for.

The others are bool, int, float, str, bytes, tuple, `Dense`, `TensorType` and `ElementType`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from tflower.ir.types import ElementType, TensorType

if TYPE_CHECKING:
    from tflower.ir.graph import Operation, Value

_REFERENCE = re.compile(r'@("[^"]*"|[\w$.-]+)')


class Symbol(str):
    """The name of a function: `@main`."""

    __slots__ = ()


@dataclass(frozen=True)
class Unit:
    """An attribute that is only present or absent."""


UNIT = Unit()


class TypedInt(int):
    """A number whose width is not the one that its dialect gives by default."""

    element: ElementType

    def __new__(cls, value: int, element: ElementType) -> Self:
        number = super().__new__(cls, value)
        number.element = element
        return number


class TypedFloat(float):
    element: ElementType

    def __new__(cls, value: float, element: ElementType) -> Self:
        number = super().__new__(cls, value)
        number.element = element
        return number


@dataclass(frozen=True)
class TypedArray:
    """`array<i64: 1, 2>`."""

    element: ElementType
    items: tuple[Any, ...]


@dataclass(frozen=True)
class OpaqueBytes:
    """Bytes with a tensor type that says how many there should be."""

    dialect: str
    data: bytes
    type: TensorType


@dataclass(frozen=True)
class Verbatim:
    """An attribute whose meaning is not known, as it was written. That may end in a `type`."""

    text: str
    type: TensorType | None = None


class List(tuple[Any, ...]):
    """As a declared attribute's type or default: a list whose items need not be integers."""

    __slots__ = ()


class Dictionary(Mapping[str, Any]):
    """Immutable, so that it can be hashed."""

    def __init__(self, entries: Mapping[str, Any] | None = None) -> None:
        self._entries = dict(entries or {})

    def __getitem__(self, name: str) -> Any:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __hash__(self) -> int:
        return hash(frozenset(self._entries.items()))

    def __repr__(self) -> str:
        return repr(self._entries)


@dataclass(frozen=True)
class Derived:
    """Declares an attribute that text leaves out, because the results tell it.

    `given` is its default or its type, as for any other attribute.
    """

    given: Any
    from_results: Callable[[Sequence[Value]], Any]


def result_element(given: ElementType | type = ElementType, index: int = 0) -> Derived:
    return Derived(given, lambda results: results[index].element if results[index:] else None)


RESULT_COUNT = Derived(int, len)


def identity_of(attribute: Any) -> Hashable:
    """Equal only for attributes that mean the same: 0.0 is not -0.0, and 1 is not true."""
    if isinstance(attribute, float | bool):
        return repr(attribute), None
    if isinstance(attribute, Mapping):
        return frozenset((name, identity_of(value)) for name, value in attribute.items())
    hashable: Hashable = attribute
    return hashable


def symbols_in(attribute: Any) -> Iterator[Symbol]:
    if isinstance(attribute, Symbol):
        yield attribute
    elif isinstance(attribute, Verbatim):  # Such as `#tf_type.func<@name, {}>`.
        yield from (Symbol(name.strip('"')) for name in _REFERENCE.findall(attribute.text))
    elif isinstance(attribute, tuple | Mapping):
        for item in attribute.values() if isinstance(attribute, Mapping) else attribute:
            yield from symbols_in(item)


def symbols_of(op: Operation) -> list[Symbol]:
    """The functions that an op's attributes name."""
    if not (op.attrs or op.extra):
        return []
    return list(symbols_in((*op.attrs.values(), *op.extra.values())))
