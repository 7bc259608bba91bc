"""Rewrite rules, and matching their patterns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

from tflower.ir import Dialect, OpDef, Operation, Region, Value
from tflower.ir.patterns import Capture, OpPattern, Pattern

Replacement: TypeAlias = Value | Sequence[Value | None] | Region | None
"""What a rule returns: a value for each result (None for an unused one), a region whose ops
and yielded values take the op's place, or None if the rule does not apply."""

Bindings: TypeAlias = dict[str, Any]
Match: TypeAlias = tuple[Bindings, tuple[Operation, ...]]
_Function = TypeVar("_Function", bound=Callable[..., Replacement])


class Rule:
    """A pattern, and a function that makes the replacement for the pattern's root.

    The function's parameters are filled by name: from the pattern's captures, the root's
    operands and attributes, and `op` for the root itself.
    """

    def __init__(
        self,
        name: str,
        pattern: OpPattern,
        function: Callable[..., Replacement],
        dialect: Dialect,
        opaque: bool,
    ) -> None:
        self.name = name
        self.pattern = pattern
        self.function = function
        self.dialect = dialect
        self.opaque = opaque
        inner = pattern.operands or ()
        self._needs_ops = [p.definitions for p in inner if isinstance(p, OpPattern)]
        self._needs_constant = any(isinstance(p, Capture) and p.constant for p in inner)
        code = function.__code__
        self.parameters = code.co_varnames[: code.co_argcount]

    def may_match(self, op: Operation) -> bool:
        """A quick look at the operands' ops, which settles most attempts."""
        for wanted in self._needs_ops:
            if not [1 for v in op.operands if v.op and v.op.definition in wanted]:
                return False
        return not self._needs_constant or bool([1 for v in op.operands if v.constant is not None])

    def matches(self, op: Operation) -> Iterator[Match]:
        """The function's arguments and the matched ops, for each way that `op` matches."""
        for bindings, ops in _match_op(self.pattern, op, ({}, ())):
            if self.opaque or not any(map(has_opaque_values, ops)):
                known = op.attrs | op.definition.named_operands(op.operands) | bindings
                known["op"] = op
                yield {name: known[name] for name in self.parameters}, ops


class RuleSet:
    """Rules indexed by root op, tried in order. Arithmetic on values builds `dialect`'s ops."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.rules: list[Rule] = []
        self.by_root: dict[OpDef, list[Rule]] = {}

    def __call__(
        self, *roots: OpPattern | OpDef, name: str | None = None, opaque: bool = False
    ) -> Callable[[_Function], _Function]:
        """Decorates a rule's function. It sees quantized or untyped values only if `opaque`."""

        def register(function: _Function) -> _Function:
            for root in roots:
                pattern = OpPattern((root,)) if isinstance(root, OpDef) else root
                label = f"{function.__module__}.{name or function.__name__}"
                if len(roots) > 1:
                    label += f"[{pattern.definitions[0].name}]"
                self._add(Rule(label, pattern, function, self.dialect, opaque))
            return function

        return register

    def __add__(self, other: RuleSet) -> RuleSet:
        total = RuleSet(self.dialect)
        for rule in self.rules + other.rules:
            total._add(rule)
        return total

    @staticmethod
    def gathered(dialect: Dialect, families: Sequence[ModuleType], name: str) -> RuleSet:
        """The sets of this name in those of the families that have one."""
        sets = [getattr(family, name) for family in families if hasattr(family, name)]
        return sum(sets, RuleSet(dialect))

    def _add(self, rule: Rule) -> None:
        self.rules.append(rule)
        for definition in rule.pattern.definitions:
            self.by_root.setdefault(definition, []).append(rule)


def has_opaque_values(op: Operation) -> bool:
    return True in [value.element.is_opaque for value in op.operands + op.results]


def _match_op(pattern: OpPattern, op: Operation, match: Match) -> list[Match]:
    for name, expected in pattern.attrs.items():
        if op.attrs[name] != expected:
            return []
    bindings, ops = match
    match = (bindings | {pattern.name: op} if pattern.name else bindings), (*ops, op)
    if pattern.operands is None:
        return [match]
    if len(pattern.operands) != len(op.operands):
        return []
    found = _match_operands(pattern.operands, op.operands, op, match)
    if op.definition.semantics.commutative:
        found += _match_operands(pattern.operands, op.operands[::-1], op, match)
    return found


def _match_operands(
    patterns: tuple[Pattern, ...], values: list[Value], user: Operation, match: Match
) -> list[Match]:
    found = [match]
    for pattern, value in zip(patterns, values, strict=True):
        if isinstance(pattern, Capture):
            bound = value.constant if pattern.constant else value
            if bound is None:
                return []
            found = [
                (bindings | {pattern.name: bound}, ops)
                for bindings, ops in found
                if bindings.get(pattern.name, bound) is bound
            ]
            continue
        assert isinstance(pattern, OpPattern)
        op = value.op
        if op is None or op.definition not in pattern.definitions:
            return []
        # Fusing across regions would move work into a loop.
        if pattern.single_use and not (value.has_one_use and op.parent is user.parent):
            return []
        found = [deeper for partial in found for deeper in _match_op(pattern, op, partial)]
    return found
