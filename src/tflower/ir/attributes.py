"""The kinds of attribute that Python has no type for.

The others are bool, int, float, str, bytes, tuple, `Dense`, `TensorType` and `ElementType`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tflower.ir.types import ElementType, TensorType

if TYPE_CHECKING:
    from tflower.ir.graph import Operation, Value

_BY_SPELLING = (float, bool)
_REFERENCE = r'@("[^"]*"|[\w$.-]+)'


class Symbol(str):
    """The name of a function: `@main`."""

    __slots__ = ()


class _Record:
    """Compared by its fields. Dataclasses would add several milliseconds to every start."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))


class Unit(_Record):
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


class TypedArray(_Record):
    """`array<i64: 1, 2>`."""

    def __init__(self, element: ElementType, items: tuple[Any, ...]) -> None:
        self.element = element
        self.items = items


class OpaqueBytes(_Record):
    """Bytes with a tensor type that says how many there should be."""

    def __init__(self, dialect: str, data: bytes, tensor: TensorType) -> None:
        self.dialect = dialect
        self.data = data
        self.type = tensor


class Verbatim(_Record):
    """An attribute whose meaning is not known, as it was written. That may end in a `type`."""

    def __init__(self, text: str, tensor: TensorType | None = None) -> None:
        self.text = text
        self.type = tensor


class Structured(_Record):
    """An attribute with fields, in a spelling of its dialect's own."""

    @classmethod
    def parse(cls, text: str) -> Self | None:
        raise NotImplementedError

    def spelling(self) -> str:
        raise NotImplementedError


class Flags(tuple[bool, ...]):
    """As a declared attribute's default: `array<i1: true, false>`."""

    __slots__ = ()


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


class Derived(NamedTuple):
    """Declares an attribute that text leaves out, because the results tell it.

    `given` is its default or its type, as for any other attribute.
    """

    given: Any
    from_results: Callable[[Sequence[Value]], Any]


def result_element(given: ElementType | type = ElementType, index: int = 0) -> Derived:
    return Derived(given, lambda results: results[index].element if results[index:] else None)


RESULT_COUNT = Derived(int, len)


def identity_of(attributes: Mapping[str, Any]) -> Hashable:
    """Equal only for attributes that mean the same: 0.0 is not -0.0, and 1 is not true."""
    if not attributes:
        return None
    return frozenset(
        [(k, (repr(v),) if isinstance(v, _BY_SPELLING) else v) for k, v in attributes.items()]
    )


def symbols_in(attribute: Any) -> Iterator[Symbol]:
    if isinstance(attribute, Symbol):
        yield attribute
    elif isinstance(attribute, Verbatim):  # Such as `#tf_type.func<@name, {}>`.
        yield from (Symbol(name.strip('"')) for name in re.findall(_REFERENCE, attribute.text))
    elif isinstance(attribute, tuple | Mapping):
        for item in attribute.values() if isinstance(attribute, Mapping) else attribute:
            yield from symbols_in(item)


def symbols_of(op: Operation) -> list[Symbol]:
    """The functions that an op's attributes name."""
    if not (op.extra or op.definition.may_name_functions):
        return []
    return list(symbols_in((*op.attrs.values(), *op.extra.values())))
