"""Copying a function op by op, with tensors in place of its lists.

The shape of a list's rows is known only at the first write, which is often inside a loop. So a loop
is copied on the supposition that each value keeps its first shape, symbols included, and copied
again with less supposed until that holds. That is how the rows for a dynamic batch are made before
the loop, in a shape that never changes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from tflower.dialects import tf
from tflower.ir import UNKNOWN, InvalidOp, Location, Operation, Region, Shape, Value, clone_region
from tflower.ir.graph import detached_ops, fresh_like, shape_of_type
from tflower.ir.locations import NOWHERE
from tflower.ir.module import reinfer
from tflower.ir.sizes import compatible
from tflower.ir.types import VARIANT
from tflower.passes.tf.lists.forms import Form, Scope
from tflower.passes.tf.lists.held import Held
from tflower.passes.tf.lists.operations import LOWERINGS
from tflower.rewrite import Unsupported

Thing: TypeAlias = Value | Held

_COPIES_PER_OP = 500
"""Each level of nested loops about doubles the work."""


def copy_without_lists(function: Operation) -> None:
    (old,) = function.regions
    copier = _Copier(old.arguments, None, {}, [_COPIES_PER_OP * len(function.walk())])
    try:
        results = copier.copy(old, old.arguments)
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

    def __init__(
        self,
        arguments: Sequence[Value],
        outer: Scope | None,
        things: dict[Value, Thing],
        budget: list[int],
    ) -> None:
        self.region = Region()
        self.region.arguments = list(arguments)
        self.scope = Scope(outer)
        self.scope.note(arguments)
        self.things = things
        self.budget = budget

    def copy(self, source: Region, arguments: Sequence[Thing]) -> list[Thing]:
        """All but the terminator. Returns what that yields."""
        self.things.update(zip(source.arguments, arguments, strict=True))
        for op in source:
            if op is source.last:
                break
            self.budget[0] -= 1
            if self.budget[0] < 0:
                raise op.location.error("loops that use lists are nested too deep")
            try:
                results = self._copy_op(op, [self.things[value] for value in op.operands])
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
        return _Copier(arguments, self.scope, self.things, self.budget)

    def _insert(self, values: Iterable[Value], location: Location) -> None:
        for op in detached_ops(value.op for value in values):
            if op.location is NOWHERE:
                op.location = location
            self.region.insert(op)
            self.scope.note(op.results)

    def _copy_op(self, op: Operation, operands: list[Thing]) -> Sequence[Thing]:
        if op.definition is tf.WhileRegion:
            return self._copy_loop(op, operands)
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
        branches = [self._inner() for _ in op.regions]
        yields = [
            inner.copy(source, ()) for inner, source in zip(branches, op.regions, strict=True)
        ]
        forms = _forms_of(yields[0])
        if len(yields) == 1:  # What only one branch has cannot be used outside it.
            forms = [form and form._replace(length=None, stated=None) for form in forms]
        for things in yields:
            forms = self._joined(forms, things)
        regions = [
            inner.end(source, self._flattened(forms, things))
            for inner, source, things in zip(branches, op.regions, yields, strict=True)
        ]
        results = self._add(op.definition.build(selector, {}, regions), op).results
        self.scope.note(results)
        return _gathered(forms, results)

    def _copy_loop(self, op: Operation, initial: list[Thing]) -> list[Thing]:
        old_condition, old_body = op.regions
        forms = _forms_of(initial)
        first = self._flattened(forms, initial)
        shapes = [value.shape for value in first]
        while True:
            body = self._inner(_like(first, shapes))
            yielded = body.copy(old_body, _gathered(forms, body.region.arguments))
            joined = self._joined(forms, yielded)
            if joined == forms:
                later = self._flattened(forms, yielded)
                kept = [_common(shape, v.shape) for shape, v in zip(shapes, later, strict=True)]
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

    def _joined(self, forms: list[Form | None], things: list[Thing]) -> list[Form | None]:
        pairs = list(zip(forms, things, strict=True))
        if any((form is None) is isinstance(thing, Held) for form, thing in pairs):
            raise Unsupported("it passes on a list that was not made in this model")
        return [f.join(t, self.scope) if f and isinstance(t, Held) else None for f, t in pairs]

    def _flattened(self, forms: list[Form | None], things: list[Thing]) -> list[Value]:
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


def _forms_of(things: Sequence[Thing]) -> list[Form | None]:
    return [Form.of(thing) if isinstance(thing, Held) else None for thing in things]


def _gathered(forms: Sequence[Form | None], values: Sequence[Value]) -> list[Thing]:
    parts = iter(values)
    return [form.take(parts) if form else next(parts) for form in forms]


def _like(values: Sequence[Value], shapes: Sequence[Shape | None]) -> list[Value]:
    return [Value(value.element, shape) for value, shape in zip(values, shapes, strict=True)]


def _common(a: Shape | None, b: Shape | None) -> Shape | None:
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(m if m == n else UNKNOWN for m, n in zip(a, b, strict=True))
