"""Arithmetic on sizes that may be known only at run time, in ops that shape refinement folds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias, TypeGuard

import numpy as np

from tflower.dialects import stablehlo
from tflower.ir import ElementType, OpDef, Value, dense, is_static
from tflower.ir.types import I32, bits_of
from tflower.rewrite import Unsupported

_LARGEST = 2**31 - 1


class RunTimeInt:
    """An integer scalar that mixes with Python's. `//` and `%` are for operands of 0 or more."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def __add__(self, other: Extent) -> Extent:
        return self if other == 0 else _apply(stablehlo.add, self, other)

    def __sub__(self, other: Extent) -> Extent:
        return self if other == 0 else _apply(stablehlo.subtract, self, other)

    def __rsub__(self, other: int) -> Extent:
        return _apply(stablehlo.subtract, other, self)

    def __mul__(self, other: Extent) -> Extent:
        return 0 if other == 0 else self if other == 1 else _apply(stablehlo.multiply, self, other)

    def __floordiv__(self, other: Extent) -> Extent:
        return self if other == 1 else _apply(stablehlo.divide, self, other)

    def __rfloordiv__(self, other: int) -> Extent:
        return _apply(stablehlo.divide, other, self)

    def __mod__(self, other: int) -> Extent:
        return 0 if other == 1 else _apply(stablehlo.remainder, self, other)

    __radd__ = __add__
    __rmul__ = __mul__


Extent: TypeAlias = int | RunTimeInt
"""A size or a position. Ops that a rule builds for one and leaves unused cost nothing."""


def are_known(extents: Sequence[Extent]) -> TypeGuard[Sequence[int]]:
    return all(isinstance(extent, int) for extent in extents)


def scalar(number: object, element: ElementType) -> Value:
    return stablehlo.DIALECT.make_constant(dense(number, element))


def converted(x: Value, element: ElementType) -> Value:
    return x if x.element is element else stablehlo.convert(x, element=element)


def as_scalar(extent: Extent, element: ElementType = I32) -> Value:
    if isinstance(extent, RunTimeInt):
        return converted(extent.value, element)
    if element is I32 and abs(extent) > _LARGEST:
        raise Unsupported(f"it has a dynamic size beside one of {extent}, which is over 32 bits")
    return scalar(extent, element)


def _as_scalars(*extents: Extent) -> list[Value]:
    element = next(e.value.element for e in extents if isinstance(e, RunTimeInt))
    return [as_scalar(extent, element) for extent in extents]


def _apply(operator: OpDef, a: Extent, b: Extent) -> RunTimeInt:
    return RunTimeInt(operator(*_as_scalars(a, b)))


def least(a: Extent, b: Extent) -> Extent:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    return _apply(stablehlo.minimum, a, b)


def most(a: Extent, b: Extent) -> Extent:
    if isinstance(a, int) and isinstance(b, int):
        return max(a, b)
    return _apply(stablehlo.maximum, a, b)


def _choose(direction: str, *extents: Extent) -> RunTimeInt:
    a, b, then, otherwise = _as_scalars(*extents)
    test = stablehlo.compare(a, b, comparison_direction=direction)
    return RunTimeInt(stablehlo.select(test, then, otherwise))


def if_negative(tested: Extent, then: Extent, otherwise: Extent) -> Extent:
    if isinstance(tested, int):
        return then if tested < 0 else otherwise
    return _choose("LT", tested, 0, then, otherwise)


def broadcast_size(a: Extent, b: Extent) -> Extent:
    """Not the larger one, since 1 broadcasts to 0."""
    if a == 1 or (isinstance(b, int) and b != 1):
        return b
    return a if b == 1 or isinstance(a, int) else _choose("EQ", a, 1, b, a)


def total(extents: Iterable[Extent]) -> Extent:
    """The product, with the numbers among them multiplied now."""
    product: Extent = 1
    for extent in sorted(extents, key=lambda extent: isinstance(extent, RunTimeInt)):
        product *= extent
    return product


def extents_of(x: Value) -> list[Extent]:
    assert x.shape is not None
    return [
        size if isinstance(size, int) else RunTimeInt(stablehlo.get_dimension_size(x, dimension=i))
        for i, size in enumerate(x.shape)
    ]


def entries_of(tensor: Value) -> list[Extent]:
    """The elements of an operand that holds sizes or positions. Far ones stay far, in 32 bits."""
    entries = tensor.entries()
    if entries is None or not is_static(tensor.shape):
        raise Unsupported("the number of its sizes or positions is not known")
    flat = stablehlo.reshape(tensor, shape=(len(entries),)) if tensor.rank != 1 else tensor
    return [
        max(-_LARGEST, min(entry, _LARGEST)) if isinstance(entry, int) else _entry(flat, index)
        for index, entry in enumerate(entries)
    ]


def _entry(vector: Value, index: int) -> RunTimeInt:
    part = stablehlo.slice_(
        vector, start_indices=(index,), limit_indices=(index + 1,), strides=(1,)
    )
    entry = RunTimeInt(stablehlo.reshape(part, shape=()))
    if bits_of(vector.element) > 32:
        lowest = -_LARGEST if vector.element.dtype.kind == "i" else 0
        entry = _apply(stablehlo.maximum, _apply(stablehlo.minimum, entry, _LARGEST), lowest)
    return RunTimeInt(converted(entry.value, I32))


def joined(scalars: Sequence[Value]) -> Value:
    parts = [stablehlo.reshape(part, shape=(1,)) for part in scalars]
    return stablehlo.concatenate(*parts, dimension=0) if len(parts) > 1 else parts[0]


def packed(extents: Sequence[Extent], element: ElementType = I32) -> Value:
    if are_known(extents):
        return scalar(np.array(extents, np.int64), element)
    return joined([as_scalar(extent, element) for extent in extents])
