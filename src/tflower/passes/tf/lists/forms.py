"""What a list has in common on every path into a loop, or out of a branch."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tflower.dialects import tf
from tflower.dialects.tf.sizes import RunTimeSize, as_value, multiply, ranked_shape, sizes_of
from tflower.ir import ElementType, Shape, Size, Value
from tflower.ir.sizes import Symbolic
from tflower.passes.tf.lists.held import (
    Held,
    larger,
    run_time_size,
    same,
    with_rows,
    with_sizes,
)
from tflower.rewrite import Unsupported


class Scope:
    """The dynamic sizes that can be read at one point, each from a value that has it."""

    def __init__(self, outer: "Scope | None" = None) -> None:
        self.places: ChainMap[Size, tuple[Value, int]] = (
            outer.places.new_child() if outer else ChainMap()
        )

    def note(self, values: Iterable[Value]) -> None:
        for value in values:
            for axis, size in enumerate(value.shape or ()):
                if not isinstance(size, int):
                    self.places.setdefault(size, (value, axis))

    def read(self, size: Size) -> RunTimeSize | None:
        if isinstance(size, int):
            return size
        factors = [size] if size in self.places else [Symbolic(1, (s,)) for s in size.symbols]
        if not all(factor in self.places for factor in factors):
            return None
        sizes = [sizes_of(value)[axis] for value, axis in map(self.places.__getitem__, factors)]
        return sizes[0] if factors == [size] else multiply([size.scale, *sizes])


class Form(NamedTuple):
    length: RunTimeSize | None
    """None if it differs between the paths, and is passed along with the rows."""
    stated: Value | None
    item: tuple[ElementType, Shape] | None
    """For the rows of a path that has none yet."""
    has_sizes: bool

    @staticmethod
    def of(held: Held) -> "Form":
        item = (held.rows.element, ranked_shape(held.rows)[1:]) if held.rows else None
        return Form(held.length, held.stated, item, held.sizes is not None)

    def join(self, held: Held, scope: Scope) -> "Form":
        """The form of a list that is either of the two. `scope` is that before the paths part."""
        other = Form.of(held)
        item = self.item or other.item
        if self.item and other.item and len(self.item[1]) != len(other.item[1]):
            raise Unsupported("the items of a list have different ranks")
        is_made_here = item and not (self.item and other.item)
        is_unknown = bool(item and is_made_here and None in map(scope.read, item[1]))
        is_fixed = self.length is not None and _is_same_length(self.length, held.length)
        return Form(
            self.length if is_fixed else None,
            self.stated if self.stated is held.stated else None,
            item,
            self.has_sizes or other.has_sizes or is_unknown,
        )

    def parts(self, held: Held, scope: Scope) -> list[Value]:
        """The tensors to pass."""
        is_set = held.rows is not None
        if self.item and not is_set:
            element, shape = self.item
            sizes = [
                _stated_size(held, axis, len(shape)) if size is None else size
                for axis, size in enumerate(map(scope.read, shape))
            ]
            held = with_rows(held, element, sizes)
        if self.has_sizes:
            held = with_sizes(held, is_set)
        length = as_value(held.length) if self.length is None else None
        return [part for part in (length, held.rows, held.sizes) if part]

    def take(self, parts: Iterator[Value]) -> Held:
        """The list, from the tensors that were passed."""
        length = next(parts) if self.length is None else self.length
        rows = next(parts) if self.item else None
        return Held(length, self.stated, rows, next(parts) if self.has_sizes else None)


def _stated_size(held: Held, axis: int, rank: int) -> RunTimeSize:
    """That of an item, if the list is read before any is set."""
    if held.stated is None or held.stated.shape != (rank,):
        return 1
    return larger(run_time_size(tf.GatherV2(held.stated, axis, 0)), 1)


def _is_same_length(a: RunTimeSize, b: RunTimeSize) -> bool:
    """Two scalars that are only equal may each belong to its own branch."""
    return a is b or (isinstance(a, int) and same(a, b))
