"""The worklist driver: folds, rewrites and removes dead ops until nothing changes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import cache

from tflower.errors import Unsupported
from tflower.ir import (
    Dialect,
    Effect,
    InvalidOp,
    Module,
    OpDef,
    Operation,
    Region,
    TensorType,
    Value,
    effects_of,
)
from tflower.ir.declarations import mutable_values
from tflower.ir.graph import arithmetic_dialect, detached_ops, replace_all_uses, shape_of_type
from tflower.ir.locations import NOWHERE, Location
from tflower.ir.module import reinfer
from tflower.ir.moving import UseMover
from tflower.ir.sizes import compatible
from tflower.ir.types import UNTYPED
from tflower.rewrite.folding import Reader, fold
from tflower.rewrite.observation import current_observer
from tflower.rewrite.rules import Arguments, Replacement, Rule, RuleSet, has_opaque_values, names_in

FOLD = "fold"
"""The name under which observers see a constant fold."""

_REWRITES_PER_OP = 1000


def is_dead(op: Operation) -> bool:
    """Whether nothing depends on the op. One with no results exists for its effects alone."""
    for result in op.results:
        if result.users:
            return False
    if op.definition.semantics.is_terminator or not (op.parent and op.parent.owner):
        return False
    if "sym_name" in op.attrs:  # A function in a nested module.
        return False
    if op.results and not (op.regions or op.definition.is_stateful):
        return True
    ops = [*op.walk(), op]
    checks = any(o.definition.semantics.effects & Effect.MAY_FAIL for o in ops if not o.results)
    return not (checks or effects_of(op) & Effect.WRITES)


def apply_greedily(
    module: Module, rules: RuleSet | None, accepts: Callable[[Operation], bool] | None = None
) -> bool:
    """Rewrite to a fixed point, building only ops that `accepts`. Returns whether IR changed."""
    return Rewriter(rules, accepts).run(module)


def apply_once(module: Module, rules: RuleSet) -> None:
    """Offer each op to its rules once, so that a warning comes once too. Nothing is folded."""
    _SingleTry(rules).run(module)


class Rewriter:
    folds = True
    for_file = True
    """Whether folding must not make a file much larger."""

    def __init__(
        self, rules: RuleSet | None, accepts: Callable[[Operation], bool] | None = None
    ) -> None:
        self._for_root: Callable[[OpDef], Sequence[Rule]] = (
            cache(rules.for_root) if rules else lambda _: ()
        )
        self.accepts = accepts
        self.observer = current_observer.get()
        self.objections: dict[Operation, str] = {}
        self.pending: list[Operation] = []
        self.queued: set[Operation] = set()
        self.reader = Reader()
        self.mover = UseMover()
        self.rewrites = 0
        self.last_rule = ""
        self.mutables: set[Value] = set()
        self._dialect: Dialect | None = None

    def run(self, module: Module) -> bool:
        # In a context of its own, so that `_call` need not put the caller's dialect back.
        self._dialect = None
        return copy_context().run(self._sweep, module)

    def _sweep(self, module: Module) -> bool:
        # A change queues only its neighbours, so a sweep that changes nothing ends the work.
        ops = module.body.walk()
        self.mutables = mutable_values(ops)
        budget = _REWRITES_PER_OP * sum([1 + len(op.operands) + len(op.results) for op in ops])
        pending, queued = self.pending, self.queued
        while True:
            before = self.rewrites
            self._queue([op for op in ops if op.operands or not self._is_settled_constant(op)])
            while pending:
                op = pending.pop()
                queued.remove(op)
                if op.parent:
                    self._visit(op)
                if self.rewrites > budget:
                    raise op.location.error(f"rewriting does not end; {self.last_rule} ran last")
            if self.rewrites == before:
                return self.rewrites > 0
            ops = module.body.walk()

    def rules_for(self, op: Operation) -> Sequence[Rule]:
        return self._for_root(op.definition)

    def on_invalid(self, op: Operation, problem: InvalidOp) -> None:
        """A rule for `op` has built an op that is not valid."""
        raise problem.at(op.location) from None

    def _is_settled_constant(self, op: Operation) -> bool:
        """Half of all ops are such, and visiting them would change nothing."""
        definition = op.definition
        if not definition.semantics.is_constant or op.stale or self._for_root(definition):
            return False
        return bool(op.results[0].users)

    def _queue(self, ops: Sequence[Operation]) -> None:
        """Visit `ops` next, in order, except those that are waiting already."""
        for op in reversed(ops):
            if op not in self.queued:
                self.queued.add(op)
                self.pending.append(op)

    def _visit(self, op: Operation) -> None:
        if is_dead(op):
            self.rewrites += 1
            self._erase(op)
            return
        if (op.stale or op.regions) and reinfer(op):
            self._queue([user for result in op.results for user in result.users])
        if self.folds and (constants := fold(op, self.reader, self.for_file)):
            values = [op.definition.dialect.make_constant(value) for value in constants]
            self._replace(FOLD, op, values, op.location)
            return
        if rules := self.rules_for(op):
            self._offer(op, rules)

    def _offer(self, op: Operation, rules: Sequence[Rule]) -> None:
        """Apply the first rule that does. Most decline, so they share what can be worked out."""
        names, is_opaque = names_in(op), has_opaque_values(op)
        producers = {value.op.definition for value in op.operands if value.op}
        for rule in rules:
            if is_opaque and not rule.opaque:
                continue
            if op.definition.variadic is not None:  # A rule may change its list of operands.
                names = names_in(op)
            if rule.is_bare:
                replacement = self._call(rule, op, rule.pick_arguments(names))
                if replacement is not None and self._replace(
                    rule.name, op, replacement, op.location
                ):
                    return
                continue
            if rule.producers and any(map(producers.isdisjoint, rule.producers)):
                continue
            for arguments, matched in rule.matches(op, names):
                replacement = self._call(rule, op, arguments)
                if replacement is None:
                    continue
                location = op.location
                if len(matched) > 1:
                    location = location.fused_with(inner.location for inner in matched[1:])
                if self._replace(rule.name, op, replacement, location):
                    return

    def _call(self, rule: Rule, op: Operation, arguments: Arguments) -> Replacement:
        if rule.dialect is not self._dialect:
            arithmetic_dialect.set(rule.dialect)
            self._dialect = rule.dialect
        try:
            return rule.function(*arguments)
        except Unsupported as objection:
            self.objections[op] = str(objection)
            return None
        except OverflowError:
            self.objections[op] = "it needs a size or a constant that its type cannot hold"
            return None
        except InvalidOp as problem:
            self.on_invalid(op, problem)
            return None

    def _replace(
        self, rule: str, op: Operation, replacement: Replacement, location: Location
    ) -> bool:
        values: Sequence[Value | None]
        if isinstance(replacement, Region):
            values, new_ops = replacement.yielded, list(replacement)
            for new in new_ops:
                new.unlink()
            new_ops.pop()
        else:
            assert replacement is not None
            values = [replacement] if isinstance(replacement, Value) else replacement
            if not isinstance(values, (list, tuple)) or not all(map(_is_value_or_none, values)):
                kind = type(replacement).__name__
                raise op.location.error(f"rule {rule} gives a {kind}, not values")
            new_ops = detached_ops([value.op for value in values if value])
        if self.mutables and self._moves_a_read(op, new_ops, values):
            return False
        _check_replacement(rule, op, values)
        for place, value in enumerate(values):
            if value and value.op and not value.op.parent:
                old = op.results[place]
                value.refine(old.shape)
                if old.contents is not None and value.constant is None:
                    value.refine_contents(old.contents)
                if op.extra:
                    _keep_note(op, value.op)
                if old.declared and not isinstance(replacement, Region):
                    _keep_declared_type(old.declared, value)
        if (
            self.accepts
            and not isinstance(replacement, Region)
            and not all(map(self.accepts, new_ops))
        ):
            for new in new_ops:
                for nested in new.walk():
                    nested.unlink()
            return False

        assert op.parent
        for new in new_ops:
            if is_own := new.location is NOWHERE:
                new.location = location
            if op.extra and (is_own or not isinstance(replacement, Region)):
                _inherit_attributes(op, new)
            op.parent.insert(new, before=op)
        if self.observer:
            self.observer.on_rewrite(rule, op, values)
        self._move_uses(op, values)
        self._erase(op)
        for new in reversed(new_ops):
            self._queue((*new.walk(), new) if new.regions else (new,))
        self.rewrites += 1
        self.last_rule = rule
        return True

    def _move_uses(self, op: Operation, values: Sequence[Value | None]) -> None:
        if len(values) == 1 and values[0]:
            self._queue(list(op.results[0].users))
            self.mover.move(op.results[0], values[0])
            return
        replaced = {old: value for old, value in zip(op.results, values, strict=True) if value}
        for old in replaced:
            self._queue(list(old.users))
        replace_all_uses(replaced)

    def _moves_a_read(
        self, op: Operation, new_ops: list[Operation], values: Sequence[Value | None]
    ) -> bool:
        """Whether a tensor that is updated in place would be read later than it was."""
        read = {value for new in new_ops for value in new.operands}.difference(op.operands)
        return not self.mutables.isdisjoint((*read, *values))

    def _erase(self, op: Operation) -> None:
        """Erase `op` and all that only it needed, so that use counts are always exact."""
        doomed = [op]
        while doomed:
            op = doomed.pop()
            if op.parent:
                inputs = op.inputs()
                op.erase()
                for value in inputs:
                    if not value.users and value.op and is_dead(value.op):
                        doomed.append(value.op)


class _SingleTry(Rewriter):
    folds = False

    def __init__(self, rules: RuleSet) -> None:
        super().__init__(rules)
        self.tried: set[Operation] = set()

    def rules_for(self, op: Operation) -> Sequence[Rule]:
        is_new = op not in self.tried
        self.tried.add(op)
        return super().rules_for(op) if is_new else ()


def _is_value_or_none(item: object) -> bool:
    return item is None or isinstance(item, Value)


def _keep_declared_type(declared: TensorType, value: Value) -> None:
    assert value.op
    if value.op.definition.dialect.has_exact_types:
        return
    if not compatible(shape_of_type(declared), value.shape):
        return
    if value.op.definition.semantics.is_constant and declared != value.type:
        if value.op.definition.loose_form is None:
            return
        value.op.definition = value.op.definition.loose_form
    value.declared = declared


def _keep_note(op: Operation, new: Operation) -> None:
    name = op.definition.dialect.result_notes
    notes = op.extra.get(name)
    if isinstance(notes, tuple) and len(op.results) == len(new.results) == 1:
        new.extra = {name: notes[:1], **new.extra}


def _inherit_attributes(op: Operation, new: Operation) -> None:
    is_inherited = new.definition.dialect.is_inherited
    new.extra = {**{k: v for k, v in op.extra.items() if is_inherited(k)}, **new.extra}


def _check_replacement(rule: str, op: Operation, values: Sequence[Value | None]) -> None:
    if len(values) != len(op.results):
        raise op.location.error(f"rule {rule} gives {len(values)} values, not {len(op.results)}")
    for place, new in enumerate(values):
        old = op.results[place]
        if new and new.op is op:
            raise op.location.error(f"rule {rule} gives the op's own result; to decline, give None")
        if new is None and not old.users:
            continue
        if new and UNTYPED in (old.element, new.element):
            continue
        if new is None or new.element is not old.element or not compatible(new.shape, old.shape):
            problem = f"rule {rule} would replace {old.type} by {new and new.type}"
            raise InvalidOp(problem).at(op.location)
