"""What an op is: its operands, attributes, meaning and effects, declared once."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import cache
from itertools import starmap
from operator import attrgetter
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np

from tflower.errors import Error
from tflower.ir.attributes import Derived, List, TypedFloat, TypedInt
from tflower.ir.dense import Array, Dense, dense
from tflower.ir.graph import Operation, Region, Value
from tflower.ir.locations import NOWHERE, Location
from tflower.ir.patterns import OpPattern, Pattern
from tflower.ir.sizes import (
    LARGEST_SIZE,
    UNKNOWN,
    Shape,
    compatible,
    is_static,
    product,
    show_shape,
)
from tflower.ir.types import F32, I32, I64, UNTYPED, ElementType, TensorType

Operand: TypeAlias = Value | Dense | Array | Sequence[Any] | float | None
"""What a builder takes: a value, anything that makes a constant, or None for an absent one."""
Inferred: TypeAlias = tuple[ElementType, Shape | None]

ONE_OR_MORE = -1
"""As an op's number of regions."""

_LONGEST_SHAPE_TENSOR = 32
_ELEMENT = attrgetter("element")
_NAME_NOTHING = frozenset([bool, int, float, str, tuple, Dense, ElementType, TensorType])
_PLAIN_TYPES: dict[type, type] = {TypedInt: int, TypedFloat: float}


class InvalidOp(Exception):
    """An op breaks a rule of its declaration. Whoever knows its location reports it."""

    def at(self, location: Location) -> Error:
        return location.error(str(self))


class Effect(enum.Flag):
    NONE = 0
    READS = enum.auto()
    WRITES = enum.auto()
    RANDOM = enum.auto()
    MAY_FAIL = enum.auto()
    STATEFUL = READS | WRITES | RANDOM


class Semantics(NamedTuple):
    """The meaning of an op, which ops of several dialects may share.

    The functions take the operands by position and the attributes by name.
    """

    infer: Callable[..., Inferred | list[Inferred]] | None
    """The result types, from values; raises InvalidOp. Gets `regions` too, if there are any.
    None if the types are given when the op is built."""
    kernel: Callable[..., Any] | None = None
    """The results, from arrays: the constant folder and the reference implementation."""
    interpret: Callable[..., Any] | None = None
    """Instead of a kernel, for state and regions: `(interpreter, op, *operands)`."""
    verify: Callable[[Operation], None] | None = None
    """The checks that inference does not make."""
    effects: Effect = Effect.NONE
    size_operands: slice | None = None
    """The operands in which the kernel accepts symbolic sizes in place of numbers."""
    contents: Callable[..., Any] | None = None
    """The result's elements as sizes, where the operands' shapes alone decide them."""
    elementwise: bool = False
    commutative: bool = False
    is_constant: bool = False
    is_terminator: bool = False
    callee: str = ""
    """For a plain call, the attribute that names its function."""
    is_mutable: bool = False
    """Other ops may update the result in place."""
    is_foldable: Callable[[Operation], bool] | None = None
    """Whether the kernel knows this form of the op. A large fold runs too late to find out."""
    loose_shape: bool = False
    """Text may declare a result shape that the operands do not give. With as many elements, the
    result is reshaped to it; otherwise it is only printed, and the inferred shape holds."""
    regions: int = 0
    unused_regions: int = 0
    """Empty regions that upstream's form of the op has. They exist in text only."""


DIALECTS: dict[str, Dialect] = {}
added_ops: ContextVar[Mapping[str, OpDef]] = ContextVar("added_ops", default=MappingProxyType({}))
"""The ops of the plugins that are in use, by full name."""


def find_op(name: str) -> OpDef | None:
    """The declaration of an op such as `tf.AddV2`."""
    prefix, _, short_name = name.partition(".")
    declared = DIALECTS[prefix].ops.get(short_name) if prefix in DIALECTS else None
    # A plugin's comes first, so that it goes on working when a release declares that op too.
    return added_ops.get().get(name, declared)


def dialect_named(name: str) -> Dialect:
    """An empty dialect, if none has this name."""
    known = DIALECTS.get(name)
    return known if known and known.name == name else _foreign_dialect(name)


@cache
def _foreign_dialect(name: str) -> Dialect:
    return Dialect(name, registered=False)


class Dialect:
    """A namespace of ops, and what generic code needs to know of it."""

    constant: OpDef
    absent: OpDef

    def __init__(
        self, name: str, integer_attributes: ElementType = I64, registered: bool = True
    ) -> None:
        self.name = name
        self.integer_attributes = integer_attributes
        self.ops: dict[str, OpDef] = {}
        self.operators: dict[str, OpDef] = {}
        # The attributes that text spells as `#dialect<enum VALUE>`, and the enum of each.
        self.enums: dict[str, str] = {}
        # Undeclared attributes that are known not to bear on an op's results.
        self.neutral_attributes: frozenset[str] = frozenset()
        # Whether an op that is made in another's place takes this extra attribute from it.
        self.is_inherited: Callable[[str], bool] = lambda _: False
        # The extra attribute that lists a note on each result, which goes to its replacement.
        self.result_notes = ""
        # Whether text spells lists of integers as `array<i64: ...>`, and leaves defaults out.
        self.has_array_attributes = self.omits_defaults = False
        # Whether a new op keeps its inferred types, because looser ones would not be valid.
        self.has_exact_types = False
        if registered:
            DIALECTS[name] = self

    def add_alias(self, name: str) -> None:
        """Text may give its ops with this other prefix."""
        DIALECTS[name] = self

    def make_constant(self, value: Dense) -> Value:
        result = Value(value.element, value.shape)
        result.constant = value
        Operation(self.constant, [], [result], {"value": value})
        return result

    def declare(
        self,
        name: str,
        operands: str,
        semantics: Semantics,
        /,
        results: str = "",
        **attributes: Any,
    ) -> OpDef:
        definition = self.ops[name] = OpDef(self, name, operands, semantics, attributes, results)
        return definition


class OpDef:
    """An op's declaration. Call it on values to build the op, or on patterns to match it.

    `operands` names them in order: `values*` is a list, and `bias?` may be absent. Each of
    `attributes` is a default value or, for a required attribute, a Python type; either may be
    `Derived`. A `tuple` is of integers, and a `List` of anything.
    """

    loose_form: OpDef | None = None
    """For a constant: the one to use where the declared type says less than the value's."""
    is_builtin = False
    """A runtime has a kernel for it, so it need not be folded."""
    stateful_operands: tuple[int, ...] = ()
    """The positions of the variables that it updates in place."""

    def __init__(
        self,
        dialect: Dialect,
        name: str,
        operands: str,
        semantics: Semantics,
        attributes: Mapping[str, Any],
        results: str = "",
    ) -> None:
        self.dialect = dialect
        self.short_name = name
        self.name = f"{dialect.name}.{name}"
        self.semantics = semantics
        marked = operands.split()
        self.operand_names, self.variadic, self.optional = marked, None, set()
        if "*" in operands or "?" in operands:
            self.operand_names = [operand.rstrip("*?") for operand in marked]
            self.variadic = next((i for i, operand in enumerate(marked) if "*" in operand), None)
            self.optional = {i for i, operand in enumerate(marked) if "?" in operand}
        self.result_names = results.split()
        self.derived = {k: v.from_results for k, v in attributes.items() if isinstance(v, Derived)}
        if self.derived:
            attributes = {
                k: v.given if isinstance(v, Derived) else v for k, v in attributes.items()
            }
        self.defaults = {k: v for k, v in attributes.items() if not isinstance(v, type)}
        self.attribute_types = {
            key: v if isinstance(v, type) else _PLAIN_TYPES.get(type(v), type(v))
            for key, v in attributes.items()
        }
        # Both are asked of every op in several passes, and flags are slow to test.
        self.is_stateful = semantics.effects not in (Effect.NONE, Effect.MAY_FAIL)
        self.may_name_functions = not _NAME_NOTHING.issuperset(self.attribute_types.values())

    @overload
    def __call__(self, *operands: Operand, **attrs: Any) -> Value: ...
    @overload
    def __call__(self, *operands: Pattern, **attrs: Any) -> OpPattern: ...
    def __call__(self, *operands: Any, **attrs: Any) -> Value | OpPattern:
        if operands and isinstance(operands[0], Pattern):
            return OpPattern((self,), operands, attrs)
        return self.build(operands, attrs).results[0]

    def build(
        self,
        operands: Sequence[Operand],
        attrs: Mapping[str, Any] | None = None,
        regions: Sequence[Region] = (),
        location: Location = NOWHERE,
        results: Sequence[Value] = (),
    ) -> Operation:
        """A new op, in no region yet. Its result types are inferred where they can be."""
        values = [o if isinstance(o, Value) else self._literal(o, operands) for o in operands]
        complete = {**self.defaults, **attrs} if attrs else self.defaults.copy()
        outputs = list(results or starmap(Value, self._infer(values, complete, regions)))
        op = Operation(self, values, outputs, complete, regions, location)
        self._infer_contents(op)
        return op

    def reinfer(self, op: Operation) -> bool:
        """Refine `op`'s results from its present operands. Returns whether any changed."""
        op.stale = False
        if not self.semantics.infer or has_untyped(op.operands):
            return False
        inferred = self._infer(op.operands, op.attrs, op.regions)
        if all(result.element is UNTYPED for result in op.results):
            while len(op.results) < len(inferred):  # Without types, only used results were made.
                op.add_untyped_result()
        if len(inferred) != len(op.results):
            raise InvalidOp(f"has {len(op.results)} results, but should have {len(inferred)}")
        changed = False
        for result, (element, shape) in zip(op.results, inferred, strict=True):
            if result.element is UNTYPED and element is not UNTYPED:
                result.element, changed = element, True
            # A quantized result has parameters of its own, which no operand tells.
            fits = element is result.element or element.is_opaque or result.element.is_opaque
            is_loose = self.semantics.loose_shape and result.declared
            if fits and is_loose and not compatible(shape, result.shape):
                if is_static(shape) and product(shape) == product(result.shape or ()):
                    continue
                result.shape = None
            if not fits or not compatible(shape, result.shape):
                raise InvalidOp(f"gives {element} {show_shape(shape)}, not {result.type}")
            changed |= result.refine(shape)
        return self._infer_contents(op) or changed

    def check_form(self, operand_count: int, attrs: Mapping[str, Any]) -> None:
        """Raise InvalidOp unless such operands and attributes are what the op takes."""
        fixed = len(self.operand_names) - (self.variadic is not None)
        if operand_count < fixed or (operand_count > fixed and self.variadic is None):
            raise InvalidOp(f"has {operand_count} inputs, but takes {' '.join(self.operand_names)}")
        for name, expected in self.attribute_types.items():
            if name not in attrs:
                if name not in self.defaults:
                    raise InvalidOp(f"lacks the attribute {name}")
            elif not isinstance(attrs[name], tuple if expected is List else expected):
                raise InvalidOp(f"its attribute {name} has the wrong type")
            elif expected is tuple and not all(isinstance(n, int) for n in attrs[name]):
                raise InvalidOp(f"its attribute {name} must be a list of integers")

    def named_operands(self, operands: list[Value]) -> dict[str, Any]:
        if self.variadic is None:
            return dict(zip(self.operand_names, operands, strict=True))
        grouped: list[Any] = list(operands)
        end = self.variadic + len(operands) - len(self.operand_names) + 1
        grouped[self.variadic : end] = [operands[self.variadic : end]]
        return dict(zip(self.operand_names, grouped, strict=True))

    def _infer(
        self, operands: list[Value], attrs: dict[str, Any], regions: Sequence[Region]
    ) -> list[Inferred]:
        infer = self.semantics.infer
        if infer is None:
            return []
        inferred = (
            infer(*operands, **attrs, regions=regions) if regions else infer(*operands, **attrs)
        )
        types = inferred if isinstance(inferred, list) else [inferred]
        for _, shape in types:
            for size in shape or ():
                # Else a chain of ops that each square a size would compute with endless integers.
                if type(size) is int and size > LARGEST_SIZE:
                    raise InvalidOp("gives a size that does not fit in 64 bits")
        return types

    def _infer_contents(self, op: Operation) -> bool:
        semantics = self.semantics
        if semantics.is_constant:
            op.results[0].constant = op.attrs["value"]
        if not (semantics.size_operands or semantics.contents):
            return False
        if not op.results or not all(map(_is_shape_tensor, op.results)):
            return False
        computed = _compute_on_sizes(op)
        changed = False
        for result, values in zip(op.results, computed, strict=False):
            limits = np.iinfo(result.element.dtype)
            contents = np.array(values, object)
            for index, entry in np.ndenumerate(contents):
                if isinstance(entry, int | np.integer):  # What would wrap around is not tracked.
                    contents[index] = int(entry) if limits.min <= entry <= limits.max else UNKNOWN
            before = result.entries()
            result.refine_contents(contents)
            changed |= before != result.entries()
        return changed

    def _literal(self, literal: Operand, siblings: Sequence[Operand]) -> Value:
        if literal is None:
            return self.dialect.absent()
        if isinstance(literal, Dense):
            return self.dialect.make_constant(literal)
        element = None
        if not isinstance(literal, np.ndarray):
            typed = [sibling.element for sibling in siblings if isinstance(sibling, Value)]
            default = F32 if isinstance(literal, float | np.floating) else I32
            element = typed[-1] if typed and self.semantics.elementwise else default
        return self.dialect.make_constant(dense(literal, element))

    def __repr__(self) -> str:
        return self.name


class UndeclaredOp(OpDef):
    """An op whose meaning is not known. `why` is for one that is declared, but not in this form."""

    why = ""


@cache
def undeclared_op(name: str, effects: Effect, why: str = "") -> UndeclaredOp:
    prefix, _, short_name = name.partition(".")
    semantics = Semantics(None, effects=effects)
    definition = UndeclaredOp(dialect_named(prefix), short_name, "inputs*", semantics, {})
    definition.name, definition.why, definition.may_name_functions = name, why, True
    return definition


def has_untyped(values: Iterable[Value]) -> bool:
    return UNTYPED in map(_ELEMENT, values)


def effects_of(op: Operation) -> Effect:
    """The op's own effects, and those of the ops nested in it."""
    effects = op.definition.semantics.effects
    if op.regions:
        for nested in op.walk():
            effects |= nested.definition.semantics.effects
    return effects


def mutable_values(ops: Iterable[Operation]) -> set[Value]:
    """The tensors that are updated in place. It matters where in the order of ops each is read."""
    found: set[Value] = set()
    for op in ops:
        if op.definition.semantics.is_mutable:
            found.update(op.results)
        for index in op.definition.stateful_operands:
            if op.operands[index].constant is None:
                found.add(op.operands[index])
    return found


def _is_shape_tensor(value: Value) -> bool:
    return (
        (value.element is I32 or value.element is I64)
        and is_static(value.shape)
        and product(value.shape) in range(1, _LONGEST_SHAPE_TENSOR + 1)
    )


def _compute_on_sizes(op: Operation) -> list[Any]:
    """The results' elements as arrays of sizes, or no arrays if they cannot be told."""
    semantics = op.definition.semantics
    if semantics.contents:
        contents = semantics.contents(*op.operands, **op.attrs)
        return [] if contents is None else [contents]
    assert semantics.kernel and semantics.size_operands
    symbolic = range(len(op.operands))[semantics.size_operands]
    arrays = []
    for index, operand in enumerate(op.operands):
        entries = operand.entries() if index in symbolic else operand.ints()
        if entries is None or not operand.element.is_integer or not is_static(operand.shape):
            return []
        dtype = object if index in symbolic else operand.element.dtype
        arrays.append(np.array(entries, dtype).reshape(operand.shape))
    try:
        computed = semantics.kernel(*arrays, **op.attrs)
    except KERNEL_FAILURES:
        return []
    return computed if isinstance(computed, list) else [computed]


KERNEL_FAILURES = (InvalidOp, ValueError, TypeError, IndexError, ArithmeticError)
"""What a kernel raises for values or types that the op does not accept."""
