"""Constant tensors. Large ones are descriptions, and take memory only while they are in use."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tflower.errors import Error
from tflower.ir.copying import contiguous
from tflower.ir.spilling import FEWEST_BYTES, Spilled, keep
from tflower.ir.spilling import Array as Array
from tflower.ir.types import STRING, ElementType, element_of

SMALL = 1 << 14
"""Constants of up to this many elements are computed at once."""
MOST_REUSE = 4
"""A computation may have this many elements for each that the model holds, as in `w * abs(w)`."""
_MOST_MADE_UP = 1 << 27
_COMPARED_AT_ONCE = 1 << 16
_NOT_FOUND_YET = object()


# The recipes that a reader can see through. A name tells equal tuples apart.
class Reshape(NamedTuple):
    sizes: tuple[int, ...]
    name: str = "reshape"

    def apply(self, x: Array) -> Array:
        keeps_axes = [n for n in x.shape if n != 1] == [n for n in self.sizes if n != 1]
        return (x if keeps_axes or not any(x.strides) else contiguous(x)).reshape(self.sizes)


class Transpose(NamedTuple):
    axes: tuple[int, ...]
    name: str = "transpose"

    def apply(self, x: Array) -> Array:
        return x.transpose(self.axes)


class Scale(NamedTuple):
    name: str = "scale"

    def apply(self, x: Array, factors: Array) -> Array:
        product: Array = x * factors
        return product


class Dense:
    """An immutable tensor. Two that compare equal hold the same bits."""

    __slots__ = ("_bound", "_hash", "depth", "element", "shape", "size")

    def __init__(self, element: ElementType, shape: tuple[int, ...]) -> None:
        self.element = element
        self.shape = shape
        self.size = math.prod(shape)
        self.depth = 0  # The longest chain of computations that a read runs.
        self._hash: int | None = None
        self._bound: float | None = None

    def array(self) -> Array:
        """The elements, not to be written to. A large tensor is read anew by each call."""
        raise NotImplementedError

    def splat(self) -> Any:
        """The value that every element has, or None if they differ or it is costly to tell."""
        return None

    def bound(self) -> float:
        """An upper limit on the magnitudes; not finite if an element is not."""
        if self._bound is None:
            self._bound = self._find_bound()
        return self._bound

    def reshape(self, shape: Sequence[int]) -> Dense:
        sizes = tuple(shape)
        return self._rearranged(Reshape(sizes), sizes)

    def transpose(self, permutation: Sequence[int]) -> Dense:
        axes = tuple(permutation)
        shape = tuple(self.shape[axis] for axis in axes)
        return self._rearranged(Transpose(axes), shape)

    def scaled(self, factors: Array) -> Dense:
        """The product with `factors`, which broadcast to this tensor's shape."""
        sources = [self, dense(factors, self.element)]
        return derive(Scale(), Scale().apply, sources, self.element, self.shape, math.prod)

    def _rearranged(self, move: Reshape | Transpose, shape: tuple[int, ...]) -> Dense:
        if self.size > SMALL and self.splat() is not None:
            return InMemory(move.apply(self.array()), self.element)
        return derive(move, move.apply, [self], self.element, shape, _first)

    def _find_bound(self) -> float:
        values = _compact(self.array())
        return float(np.maximum(values.max(), -float(values.min()))) if values.size else 0.0

    def _fingerprint(self) -> Hashable:
        raise NotImplementedError

    def _same_elements(self, other: Dense) -> bool:
        ours, theirs = _compact(self.array()), _compact(other.array())
        if max(ours.size, theirs.size) <= _COMPARED_AT_ONCE:
            return _identity(ours) == _identity(theirs)
        ours, theirs = ours.reshape(-1), theirs.reshape(-1)
        pieces = (slice(n, n + _COMPARED_AT_ONCE) for n in range(0, self.size, _COMPARED_AT_ONCE))
        return all(_identity(ours[piece]) == _identity(theirs[piece]) for piece in pieces)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.element, self.shape, self._fingerprint()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        return isinstance(other, Dense) and _alike(self, other) and self._same_elements(other)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.element} {list(self.shape)}>"


class InMemory(Dense):
    """An array, which for a splat is a broadcast view of one element. It may have been spilled."""

    __slots__ = ("_array", "_splat", "held")

    def __init__(self, array: Array, element: ElementType) -> None:
        super().__init__(element, array.shape)
        self._array = array if array.nbytes < FEWEST_BYTES else keep(array)
        self._splat: Any = _NOT_FOUND_YET
        self.held = _compact(array).size

    def array(self) -> Array:
        return self._array.read() if isinstance(self._array, Spilled) else self._array

    def splat(self) -> Any:
        if self._splat is _NOT_FOUND_YET:
            self._splat = self._find_splat() if 0 < self.held <= SMALL else None
        return self._splat

    def _find_splat(self) -> Any:
        values = _compact(self.array())
        first = values.flat[0]
        if self.element is STRING:
            return first if (values == first).all() else None
        return first if values.tobytes() == first.tobytes() * values.size else None

    def _fingerprint(self) -> Hashable:
        return _identity(self.array())


class Stored(Dense):
    """Elements that stay in a file. `origin` names the place, and `checksum` gives their sum."""

    __slots__ = ("_checksum", "_load", "_origin")

    def __init__(
        self,
        element: ElementType,
        shape: tuple[int, ...],
        origin: Hashable,
        load: Callable[[], Array],
        checksum: Callable[[], int],
    ) -> None:
        super().__init__(element, shape)
        self._origin = origin
        self._load = load
        self._checksum = checksum

    def array(self) -> Array:
        return self._load()

    def _fingerprint(self) -> Hashable:
        return self._checksum()

    def _same_elements(self, other: Dense) -> bool:
        if isinstance(other, Stored) and self._origin == other._origin:
            return True
        return super()._same_elements(other)


class Deferred(Dense):
    """A computation on other constants that has not been run. `recipe` identifies `compute`."""

    __slots__ = ("_bound_from", "_compute", "recipe", "sources")

    def __init__(
        self,
        recipe: Hashable,
        compute: Callable[..., Array],
        sources: Sequence[Dense],
        element: ElementType,
        shape: tuple[int, ...],
        bound_from: Callable[[list[float]], float] | None,
    ) -> None:
        super().__init__(element, shape)
        self.recipe = recipe
        self._compute = compute
        self.sources = tuple(sources)
        self._bound_from = bound_from
        self.depth = 1 + max((source.depth for source in sources), default=0)

    def largest_step(self) -> int:
        """The most elements that a step of the computation takes or gives."""
        steps = self._steps(lambda _: True)
        return max(each.size for step in steps for each in (step, *step.sources))

    def refuse_if_made_up(self) -> None:
        largest = max(step.size for step in self._steps(lambda _: True))
        if largest > _MOST_MADE_UP and largest > _MOST_MADE_UP + MOST_REUSE * held_by([self]):
            raise Error(
                f"a constant of {largest:,} elements would be spelled out from far fewer; "
                f"the limit is {_MOST_MADE_UP:,}"
            )

    def array(self) -> Array:
        self.refuse_if_made_up()
        steps = self._steps(lambda _: True)
        needed = Counter(id(source) for step in steps for source in step.sources)
        ready: dict[int, Array] = {}
        for step in steps:
            arrays = [ready[id(s)] if id(s) in ready else s.array() for s in step.sources]
            with np.errstate(all="ignore"):
                ready[id(step)] = np.asarray(step._compute(*arrays), step.element.dtype)
            for source in step.sources:
                needed[id(source)] -= 1
                if not needed[id(source)]:
                    ready.pop(id(source), None)
        return ready[id(self)]

    def _steps(self, wanted: Callable[[Deferred], bool]) -> list[Deferred]:
        """The `wanted` computations that this one rests on, each after its sources, then itself.

        Chains can be as long as the graph, so nothing here recurses.
        """
        order: list[Deferred] = []
        seen = {id(self)}
        stack = [(self, iter(self.sources))]
        while stack:
            for source in stack[-1][1]:
                if isinstance(source, Deferred) and id(source) not in seen and wanted(source):
                    seen.add(id(source))
                    stack.append((source, iter(source.sources)))
                    break
            else:
                order.append(stack.pop()[0])
        return order

    def _find_bound(self) -> float:
        if self._bound_from is None:
            return super()._find_bound()
        for step in self._steps(lambda s: s._bound is None and s._bound_from is not None)[:-1]:
            step.bound()
        return self._bound_from([source.bound() for source in self.sources])

    def _fingerprint(self) -> Hashable:
        for step in self._steps(lambda s: s._hash is None)[:-1]:
            hash(step)
        return self.recipe, tuple(map(hash, self.sources))

    def _same_elements(self, other: Dense) -> bool:
        pairs: list[tuple[Dense, Dense]] = [(self, other)]
        seen = set()
        while pairs:
            a, b = pairs.pop()
            if a is b or (id(a), id(b)) in seen:
                continue
            seen.add((id(a), id(b)))
            if isinstance(a, Deferred) and isinstance(b, Deferred):
                if not _alike(a, b) or a.recipe != b.recipe:
                    return False
                pairs += zip(a.sources, b.sources, strict=True)
            elif a != b:
                return False
        return True


def dense(values: Any, element: ElementType | None = None) -> Dense:
    """A constant of the given values. The element type is numpy's unless one is given."""
    array = np.asarray(values, element.dtype if element else None)
    return InMemory(array, element or element_of(array.dtype))


def derive(
    recipe: Hashable,
    compute: Callable[..., Array],
    sources: Sequence[Dense],
    element: ElementType,
    shape: tuple[int, ...],
    bound_from: Callable[[list[float]], float] | None = None,
) -> Dense:
    """The constant `compute(*sources)`: run now if it is small, else when it is read."""
    if math.prod(shape) > SMALL:
        return Deferred(recipe, compute, sources, element, shape, bound_from)
    with np.errstate(all="ignore"):
        values = compute(*[source.array() for source in sources])
    # A copy, because a view would keep its source's file mapped.
    return InMemory(np.array(values, element.dtype, order="C"), element)


def held_by(constants: Sequence[Dense]) -> int:
    """The elements that the model holds for these. A few bytes can describe any number more."""
    seen: dict[int, Dense] = {}
    todo = list(constants)
    while todo:
        if id(constant := todo.pop()) not in seen:
            seen[id(constant)] = constant
            todo += constant.sources if isinstance(constant, Deferred) else ()
    return sum(
        constant.held if isinstance(constant, InMemory) else constant.size
        for constant in seen.values()
        if not isinstance(constant, Deferred)
    )


def _first(bounds: list[float]) -> float:
    return bounds[0]


def _alike(a: Dense, b: Dense) -> bool:
    return type(a) is type(b) and (a.element, a.shape, hash(a)) == (b.element, b.shape, hash(b))


def _compact(array: Array) -> Array:
    """One element of a large splat, or else the array."""
    if array.size > SMALL and not any(array.strides):
        return array[(slice(1),) * array.ndim]
    return array


def _identity(array: Array) -> Hashable:
    values = _compact(array)
    return tuple(values.flat) if values.dtype == object else values.tobytes()
