"""Copying a function op by op, with tensors in place of its lists.

The shape of a list's rows is known only at the first write, which is often inside a loop. So a loop
is copied on the supposition that each value keeps its first shape, symbols included, and copied
again with less supposed until that holds. That is how the rows for a dynamic batch are made before
the loop, in a shape that never changes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from tflower.dialects import tf
from tflower.errors import Error
from tflower.ir import InvalidOp, Location, Operation, Region, Shape, Value, clone_region
from tflower.ir.graph import detached_ops, fresh_like, shape_of_type
from tflower.ir.locations import NOWHERE
from tflower.ir.module import reinfer
from tflower.ir.sizes import compatible, either_shape
from tflower.ir.types import VARIANT
from tflower.passes.tf.lists.evenness import writes_of_one_shape
from tflower.passes.tf.lists.forms import Form, Scope
from tflower.passes.tf.lists.held import Held, shaped_like_the_others
from tflower.passes.tf.lists.operations import LOWERINGS, NoItemYet
from tflower.rewrite import Unsupported

Thing: TypeAlias = Value | Held
Forms: TypeAlias = list[Form | None]
"""None for what is not a list."""

_COPIES_PER_OP = 500
"""Each level of nested loops about doubles the work."""


class _ShapeNotKnown(Error):
    pass


@dataclass
class _Work:
    """What the copiers of one function share."""

    has_fixed_shapes: bool
    even_writes: set[Operation]
    """Those whose item may be taken to have the shape of the others."""
    copies_left: int
    things: dict[Value, Thing] = field(default_factory=dict)
    skipped: Error | None = None
    """Why a branch was left out. That does in a trial, which may yet find the shape it lacks."""


def copy_without_lists(function: Operation, has_fixed_shapes: bool) -> None:
    """With `has_fixed_shapes`, the back end knows every shape before it runs. So that of a list's
    items may be read from a first turn that is never computed."""
    (old,) = function.regions
    even = writes_of_one_shape(function) if has_fixed_shapes else set()
    work = _Work(has_fixed_shapes, even, _COPIES_PER_OP * len(function.walk()))
    copier = _Copier(old.arguments, None, work)
    try:
        results = copier.copy(old, old.arguments)
        if work.skipped:
            raise work.skipped
        if any(isinstance(result, Held) for result in results):
            raise function.location.error("an output is a list; stack it into a tensor first")
    except BaseException:
        copier.discard()
        raise
    copier.end(old, [result for result in results if isinstance(result, Value)])
    for op in old:
        op.erase()
    function.regions = [copier.region]
    copier.region.owner = function


class _Copier:
    """Fills one new region."""

    def __init__(self, arguments: Sequence[Value], outer: Scope | None, work: _Work) -> None:
        self.region = Region()
        self.region.arguments = list(arguments)
        self.scope = Scope(outer)
        self.scope.note(arguments)
        self.work = work
        self.things = work.things

    def copy(self, source: Region, arguments: Sequence[Thing]) -> list[Thing]:
        """All but the terminator. Returns what that yields."""
        self.things.update(zip(source.arguments, arguments, strict=True))
        for op in source:
            if op is source.last:
                break
            self.work.copies_left -= 1
            if self.work.copies_left < 0:
                raise op.location.error("loops that use lists are nested too deep")
            try:
                results = self._copy_op(op, [self.things[value] for value in op.operands])
            except NoItemYet as problem:
                raise _ShapeNotKnown(str(op.location.error(str(problem)))) from None
            except (Unsupported, InvalidOp) as problem:
                raise op.location.error(str(problem)) from None
            self._insert((v for thing in results for v in _values_in(thing)), op.location)
            self.things.update(zip(op.results, results, strict=True))
        return [self.things[value] for value in source.yielded]

    def end(self, source: Region, values: Sequence[Value]) -> Region:
        old = source.terminator
        self.region.add(old.definition.build(values, old.attrs, location=old.location))
        return self.region

    def discard(self) -> None:
        for op in self.region:
            op.erase()

    def _inner(self, arguments: Sequence[Value] = ()) -> _Copier:
        return _Copier(arguments, self.scope, self.work)

    def _insert(self, values: Iterable[Value], location: Location) -> None:
        for op in detached_ops(value.op for value in values):
            if op.location is NOWHERE:
                op.location = location
            self.region.insert(op)
            self.scope.note(op.results)

    def _copy_op(self, op: Operation, operands: list[Thing]) -> Sequence[Thing]:
        if op.definition is tf.WhileRegion:
            return self._copy_loop(op, operands)
        if op in self.work.even_writes:
            items, item = operands[0], operands[-1]
            if isinstance(items, Held) and isinstance(item, Value):
                operands[-1] = shaped_like_the_others(items, item)
        if op.definition in LOWERINGS:
            return _lower(op, operands)
        values = [value for value in operands if isinstance(value, Value)]
        if len(values) < len(operands):
            raise Unsupported("it cannot take a list")
        if op.definition in (tf.IfRegion, tf.CaseRegion):
            return self._copy_branches(op, values)
        outside = {v: self.things[v] for region in op.regions for v in region.captures()}
        known = {old: new for old, new in outside.items() if isinstance(new, Value)}
        if len(known) < len(outside):
            raise Unsupported("it cannot take a list")
        regions = [clone_region(region, known) for region in op.regions]
        twin = Operation(
            op.definition, values, list(map(fresh_like, op.results)), op.attrs, regions
        )
        reinfer(self._add(twin, op))
        self.scope.note(twin.results)
        return twin.results

    def _add(self, new: Operation, old: Operation) -> Operation:
        new.location, new.extra = old.location, old.extra
        self._insert(new.operands, old.location)
        self.region.insert(new)
        return new

    def _copy_branches(self, op: Operation, selector: list[Value]) -> list[Thing]:
        branches, yields = [], []
        for source in op.regions:
            inner = self._inner()
            try:
                yields.append(inner.copy(source, ()))
                branches.append(inner)
            except _ShapeNotKnown as problem:
                inner.discard()
                self.work.skipped = problem
                if source is op.regions[-1] and not branches:
                    raise
        forms = _forms_of(yields[0])
        if len(yields) == 1:  # What only one branch has cannot be used outside it.
            forms = [form and form._replace(length=None, stated=None) for form in forms]
        for things in yields:
            forms = self._joined(forms, things)
        regions = [
            inner.end(op.regions[0], self._flattened(forms, things))
            for inner, things in zip(branches, yields, strict=True)
        ]
        results = self._add(op.definition.build(selector, {}, regions), op).results
        self.scope.note(results)
        return _gathered(forms, results)

    def _copy_loop(self, op: Operation, initial: list[Thing]) -> list[Thing]:
        old_condition, old_body = op.regions
        forms = _forms_of(initial)
        first = self._flattened(forms, initial)
        shapes = [value.shape for value in first]
        skipped = self.work.skipped
        while True:
            self.work.skipped = skipped
            body = self._inner(_like(first, shapes))
            yielded = body.copy(old_body, _gathered(forms, body.region.arguments))
            joined = self._joined(forms, yielded)
            if self.work.has_fixed_shapes and any(map(_lacks_a_shape, forms, joined)):
                joined = self._after_one_turn(old_body, initial, forms, joined)
            if joined == forms:
                later = self._flattened(forms, yielded)
                kept = [
                    either_shape(shape, v.shape) for shape, v in zip(shapes, later, strict=True)
                ]
                if kept == shapes:
                    break
                shapes = kept
            else:
                forms, first = joined, self._flattened(joined, initial)
                shapes = [value.shape for value in first]
            body.discard()
        condition = self._inner(_like(first, shapes))
        flag, *_ = condition.copy(old_condition, _gathered(forms, condition.region.arguments))
        if not isinstance(flag, Value):
            raise Unsupported("its condition is a list")
        regions = [condition.end(old_condition, [flag]), body.end(old_body, later)]
        results = self._add(tf.WhileRegion.build(first, {}, regions), op).results
        for result, shape in zip(results, shapes, strict=True):
            result.refine(shape)
        things = _gathered(forms, results)
        for old, new in zip(op.results, things, strict=True):
            _refine_by_type(new, old)
        self.scope.note(results)
        return things

    def _after_one_turn(
        self, body: Region, initial: list[Thing], forms: Forms, joined: Forms
    ) -> Forms:
        """`joined`, with the shapes of new rows taken from a copy of the body before the loop."""
        later = self._joined(forms, self.copy(body, initial))
        return [
            new._replace(item=known.item, has_sizes=known.has_sizes)
            if new and known and known.item and _lacks_a_shape(old, new)
            else new
            for old, new, known in zip(forms, joined, later, strict=True)
        ]

    def _joined(self, forms: Forms, things: list[Thing]) -> Forms:
        pairs = list(zip(forms, things, strict=True))
        if any((form is None) is isinstance(thing, Held) for form, thing in pairs):
            raise Unsupported("it passes on a list that was not made in this model")
        return [f.join(t, self.scope) if f and isinstance(t, Held) else None for f, t in pairs]

    def _flattened(self, forms: Forms, things: list[Thing]) -> list[Value]:
        values: list[Value] = []
        for form, thing in zip(forms, things, strict=True):
            if isinstance(thing, Value):
                values.append(thing)
            elif form:
                values += form.parts(thing, self.scope)
        return values


def _lower(op: Operation, operands: list[Thing]) -> list[Thing]:
    for old, new in zip(op.operands, operands, strict=True):
        if isinstance(new, Value) and (old.element is VARIANT or old.element.is_opaque):
            raise Unsupported("its list was not made in this model, or holds other lists")
    if any(isinstance(thing, Held) for thing in operands[1:]):
        raise Unsupported("lists of lists are not supported")
    takes_list = op.definition.operand_names[0] == "items"
    if isinstance(operands[0], Held) is not takes_list:
        raise Unsupported(f"its first input must be a {'list' if takes_list else 'tensor'}")
    lowered = LOWERINGS[op.definition](*operands, **op.attrs)
    results: list[Thing] = lowered if isinstance(lowered, list) else [lowered]
    for old, new in zip(op.results, results, strict=True):
        if isinstance(new, Value) and new.element is not old.element:
            raise Unsupported(f"its list holds {new.element}, not {old.element}")
        if isinstance(new, Value):
            _refine_by_type(new, old)
    return results


def _refine_by_type(new: Thing, old: Value) -> None:
    shape = shape_of_type(old.type)
    if isinstance(new, Value) and compatible(shape, new.shape):
        new.refine(shape)


def _values_in(thing: Thing) -> list[Value]:
    return [
        part for part in (thing if isinstance(thing, Held) else [thing]) if isinstance(part, Value)
    ]


def _lacks_a_shape(before: Form | None, after: Form | None) -> bool:
    return bool(before and after and not before.item and after.has_sizes)


def _forms_of(things: Sequence[Thing]) -> Forms:
    return [Form.of(thing) if isinstance(thing, Held) else None for thing in things]


def _gathered(forms: Sequence[Form | None], values: Sequence[Value]) -> list[Thing]:
    parts = iter(values)
    return [form.take(parts) if form else next(parts) for form in forms]


def _like(values: Sequence[Value], shapes: Sequence[Shape | None]) -> list[Value]:
    return [Value(value.element, shape) for value, shape in zip(values, shapes, strict=True)]
