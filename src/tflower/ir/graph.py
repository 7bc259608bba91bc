"""Values, operations and regions: the SSA graph itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, cast

from tflower.ir.dense import Array, Dense
from tflower.ir.locations import NOWHERE, Location
from tflower.ir.sizes import UNKNOWN, Shape, Size, fresh_symbol, is_static, most_precise
from tflower.ir.types import UNTYPED, ElementType, TensorType

if TYPE_CHECKING:
    from tflower.ir.declarations import Dialect, OpDef, Operand

arithmetic_dialect: ContextVar[Dialect] = ContextVar("arithmetic_dialect")
"""The dialect whose ops `x + y` builds. The rewrite driver sets it for each rule."""


class Value:
    """A tensor that an op defines or a region takes, with all that is known of it.

    `shape` is the type's shape with a symbol for each `?`. `contents` holds the elements of a
    small integer tensor that is only partly constant, such as `[batch, 128]`, as sizes.
    `users` counts the operand slots of each user. `declared` is the type that a text gave it,
    which is kept for printing however much more is known.
    """

    __slots__ = ("constant", "contents", "declared", "element", "op", "shape", "users")

    def __init__(self, element: ElementType, shape: Shape | None) -> None:
        self.element = element
        self.shape = shape if shape is None or is_static(shape) else _name_unknowns(shape)
        self.op: Operation | None = None
        self.constant: Dense | None = None
        self.contents: Array | None = None
        self.declared: TensorType | None = None
        self.users: dict[Operation, int] = {}

    @staticmethod
    def of_type(tensor: TensorType) -> Value:
        return Value(tensor.element, shape_of_type(tensor))

    @property
    def type(self) -> TensorType:
        if self.shape is None or is_static(self.shape):
            return TensorType(self.element, self.shape)
        return TensorType(
            self.element, tuple(s if isinstance(s, int) else None for s in self.shape)
        )

    @property
    def written_type(self) -> TensorType:
        return self.declared or self.type

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def has_one_use(self) -> bool:
        return len(self.users) == 1 and 1 in self.users.values()

    def has_shape_of(self, other: Value) -> bool:
        """Whether the shapes are provably equal, which two unranked ones are not."""
        return self.shape is not None and self.shape == other.shape

    def defined_by(self, *definitions: OpDef) -> Operation | None:
        return self.op if self.op and self.op.definition in definitions else None

    def entries(self) -> list[Size] | None:
        """The elements of a small integer tensor, UNKNOWN where they are not known."""
        if not is_static(self.shape):
            return None
        if self.constant is not None:
            values = self.constant.array() if self.constant.size <= MOST_ENTRIES else None
        else:
            values = self.contents
        if values is not None:
            return list(values.ravel().tolist())
        count = 1
        for size in self.shape:
            count *= size
        return [UNKNOWN] * count if count <= MOST_ENTRIES else None

    def ints(self) -> tuple[int, ...] | None:
        """The elements of a small integer tensor, if they are all known."""
        entries = self.entries()
        known = None if entries is None else tuple(entries)
        return known if is_static(known) else None

    def refine(self, shape: Shape | None) -> bool:
        """Add what a compatible `shape` says. Returns whether anything changed."""
        if shape is None or shape == self.shape:
            return False
        if self.shape is not None:
            shape = tuple(map(most_precise, shape, self.shape))
        changed = shape != self.shape
        self.shape = _name_unknowns(shape)
        return changed

    def refine_contents(self, contents: Array) -> None:
        """Take these sizes for the elements, but keep what is known of those that are UNKNOWN."""
        if self.contents is not None:
            contents = contents.copy()
            for index, known in enumerate(self.contents.flat):
                contents.flat[index] = most_precise(contents.flat[index], known)
        self.contents = contents

    def replace_uses(self, new: Value, is_news: bool = True) -> None:
        """Without `is_news`, the users' types need not be inferred again."""
        for user, count in self.users.items():
            user.operands, place = list(user.operands), -1
            for _ in range(count):  # Far quicker than a loop over the operands of a wide op.
                place = user.operands.index(self, place + 1)
                user.operands[place] = new
            new.users[user] = new.users.get(user, 0) + count
            user.stale |= is_news
        self.users = {}

    def _apply(self, operator: str, *operands: Operand) -> Value:
        return arithmetic_dialect.get().operators[operator](*operands)

    def __add__(self, other: Operand) -> Value:
        return self._apply("+", self, other)

    def __sub__(self, other: Operand) -> Value:
        return self._apply("-", self, other)

    def __mul__(self, other: Operand) -> Value:
        return self._apply("*", self, other)

    def __truediv__(self, other: Operand) -> Value:
        return self._apply("/", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return self._apply("/", other, self)

    def __neg__(self) -> Value:
        return self._apply("negate", self)

    def __repr__(self) -> str:
        return f"<{self.op.definition.name if self.op else 'argument'}: {self.type}>"


MOST_ENTRIES = 1024
"""The most elements that shape rules read from an operand."""
DEEPEST_NESTING = 100
"""Of regions. Passes recurse through them."""


def shape_of_type(tensor: TensorType) -> Shape | None:
    if tensor.shape is None or None not in tensor.shape:
        return cast("Shape | None", tensor.shape)
    return tuple([UNKNOWN if size is None else size for size in tensor.shape])


def _name_unknowns(shape: Shape) -> Shape:
    return tuple(fresh_symbol() if size is UNKNOWN else size for size in shape)


_NO_EXTRA: Mapping[str, Any] = MappingProxyType({})


class Operation:
    """One op. It counts as a user of its operands only while it is in a region, so ops that
    are built and never inserted leave no trace.

    `attrs` holds every declared attribute, and `extra` any others, such as `device`, which do not
    bear on the results. `stale` says that an operand has changed since the result types were
    inferred.
    """

    __slots__ = (
        "attrs",
        "definition",
        "extra",
        "location",
        "next",
        "operands",
        "parent",
        "previous",
        "regions",
        "results",
        "stale",
    )

    def __init__(
        self,
        definition: OpDef,
        operands: list[Value],
        results: list[Value],
        attrs: dict[str, Any],
        regions: Sequence[Region] = (),
        location: Location = NOWHERE,
    ) -> None:
        self.definition = definition
        self.operands = operands
        self.results = results
        self.attrs = attrs
        self.extra: Mapping[str, Any] = _NO_EXTRA
        self.regions = regions
        self.location = location
        self.parent: Region | None = None
        self.previous: Operation | None = None
        self.next: Operation | None = None
        self.stale = False
        for result in results:
            result.op = self
        for region in regions:
            region.owner = self

    @property
    def result(self) -> Value:
        return self.results[0]

    def inputs(self) -> list[Value]:
        """The operands, and the outer values that the regions use."""
        if not self.regions:
            return list(self.operands)
        return self.operands + [value for region in self.regions for value in region.captures()]

    def rebuild(self, *operands: Operand, **attrs: Any) -> Value:
        """A like op on other operands, with the given attributes changed."""
        return self.definition(*operands, **(self.attrs | attrs))

    def set_operands(self, operands: Sequence[Value]) -> None:
        """For an op that is in a region."""
        self._drop_uses()
        self.operands = list(operands)
        self._add_uses()
        self.stale = True

    def add_untyped_result(self) -> Value:
        result = Value(UNTYPED, None)
        result.op = self
        self.results.append(result)
        return result

    def walk(self) -> list[Operation]:
        """The ops nested in this one, in program order, each after those nested in it."""
        ops: list[Operation] = []
        for region in self.regions:
            ops += region.walk()
        return ops

    def unlink(self) -> None:
        """Take this op out of its region; it may be inserted elsewhere."""
        region = self.parent
        assert region is not None
        if self.previous:
            self.previous.next = self.next
        else:
            region.first = self.next
        if self.next:
            self.next.previous = self.previous
        else:
            region.last = self.previous
        self.parent = self.previous = self.next = None
        self._drop_uses()

    def erase(self) -> None:
        for nested in self.walk() if self.regions else ():
            nested.unlink()
        self.unlink()

    def _add_uses(self) -> None:
        for operand in self.operands:
            operand.users[self] = operand.users.get(self, 0) + 1

    def _drop_uses(self) -> None:
        for operand in self.operands:
            operand.users.pop(self, None)

    def __repr__(self) -> str:
        return f"<{self.definition.name} at {self.location.name!r}>"


class Region:
    """Arguments and a list of ops, which may also use the values of enclosing regions."""

    __slots__ = ("arguments", "first", "last", "owner", "symbols")

    def __init__(self, argument_types: Iterable[TensorType] = ()) -> None:
        self.arguments = [Value.of_type(tensor) for tensor in argument_types]
        self.first: Operation | None = None
        self.last: Operation | None = None
        self.owner: Operation | None = None
        self.symbols: dict[str, Operation] | None = None

    @property
    def terminator(self) -> Operation:
        assert self.last is not None
        return self.last

    @property
    def yielded(self) -> list[Value]:
        return self.terminator.operands

    def __iter__(self) -> Iterator[Operation]:
        """The ops in order. The current one may be unlinked meanwhile."""
        op = self.first
        while op:
            following = op.next
            yield op
            op = following

    def walk(self) -> list[Operation]:
        ops = []
        op = self.first
        while op:
            if op.regions:
                ops += op.walk()
            ops.append(op)
            op = op.next
        return ops

    def find_symbol(self, name: str) -> Operation | None:
        """The op here whose `sym_name` is `name`; of several, the first.

        The answers are cached, so an op must be out of its region while it is renamed.
        """
        found = self.symbols.get(name) if self.symbols else None
        if self.symbols is None or (found and found.parent is not self):
            named = [op for op in self if "sym_name" in op.attrs]
            self.symbols = {op.attrs["sym_name"]: op for op in reversed(named)}
        return self.symbols.get(name)

    def captures(self) -> list[Value]:
        """The values from outside that ops in this region use, in order of first use."""
        ops = self.walk()
        inside = {*self.arguments}
        for op in ops:
            inside.update(op.results, *(region.arguments for region in op.regions))
        return list({value: None for op in ops for value in op.operands if value not in inside})

    def insert(self, op: Operation, before: Operation | None = None) -> None:
        """Link one op in, by default at the end."""
        op.parent, op.next = self, before
        op.previous = before.previous if before else self.last
        if op.previous:
            op.previous.next = op
        else:
            self.first = op
        if before:
            before.previous = op
        else:
            self.last = op
        op._add_uses()
        if self.symbols is not None and "sym_name" in op.attrs:
            self.symbols.setdefault(op.attrs["sym_name"], op)

    def add(self, op: Operation) -> Operation:
        """Append `op`, after those of the ops it depends on that are not yet in a region."""
        for new in detached_ops([op]):
            if new.location is NOWHERE:
                new.location = op.location
            self.insert(new)
        return op


def replace_all_uses(replacements: Mapping[Value, Value]) -> None:
    """As `replace_uses` on each, but visiting an op that uses many of them only once."""
    for user in {user: None for old in replacements for user in old.users}:
        user.set_operands([replacements.get(operand, operand) for operand in user.operands])


def detached_ops(roots: Iterable[Operation | None]) -> list[Operation]:
    """The ops that are in no region among `roots` and their inputs, each after its inputs."""
    order: list[Operation] = []
    seen: set[Operation] = set()
    for root in roots:
        if root is None or root.parent or root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(root.operands))]
        while stack:
            for operand in stack[-1][1]:
                op = operand.op
                if op and not op.parent and op not in seen:
                    seen.add(op)
                    stack.append((op, iter(op.operands)))
                    break
            else:
                order.append(stack.pop()[0])
    return order


def insert_before(
    user: Operation, values: Iterable[Value], location: Location | None = None
) -> None:
    """Put the new ops that `values` need in front of `user`, by default with its location."""
    assert user.parent
    for op in detached_ops(value.op for value in values):
        op.location = user.location if location is None else location
        user.parent.insert(op, before=user)


def replace_operand(user: Operation, place: int, value: Value) -> None:
    """With the new ops that `value` needs."""
    insert_before(user, [value])
    user.set_operands([*user.operands[:place], value, *user.operands[place + 1 :]])


def twin_of(value: Value) -> Value:
    """A value of the same type, which no op defines yet."""
    twin = Value(value.element, value.shape)
    twin.declared = value.declared
    return twin


def fresh_like(value: Value) -> Value:
    """An argument or a result of the same type, whose dynamic sizes are its own."""
    fresh = Value.of_type(value.type)
    fresh.declared = value.declared
    return fresh
