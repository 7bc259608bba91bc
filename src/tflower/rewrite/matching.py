"""Matching a pattern against an op."""

from typing import Any, TypeAlias

from tflower.ir import Operation, Value
from tflower.ir.patterns import Capture, OpPattern, Pattern

Bindings: TypeAlias = dict[str, Any]
Match: TypeAlias = tuple[Bindings, tuple[Operation, ...]]
"""What the pattern's names stand for, and the ops that it covers, the root first."""


def match_op(pattern: OpPattern, op: Operation, match: Match) -> list[Match]:
    """The ways to extend `match` over `op`, which has one of the pattern's definitions."""
    for name, expected in pattern.attrs.items():
        if op.attrs[name] != expected:
            return []
    bindings, ops = match
    match = (bindings | {pattern.name: op} if pattern.name else bindings), (*ops, op)
    patterns, values = pattern.operands, op.operands
    if patterns is None:
        return [match]
    if len(patterns) != len(values):
        return []
    found = []
    for order in (values, values[::-1]) if op.definition.semantics.commutative else (values,):
        if _may_match(patterns, order, op):
            found += _match_operands(patterns, order, match)
    return found


def _may_match(patterns: tuple[Pattern, ...], values: list[Value], user: Operation) -> bool:
    """A look at the operands alone, which settles most attempts before anything is bound."""
    for place, pattern in enumerate(patterns):
        value = values[place]
        if isinstance(pattern, Capture):
            if pattern.constant and value.constant is None:
                return False
            continue
        assert isinstance(pattern, OpPattern)
        op = value.op
        if op is None or op.definition not in pattern.definitions:
            return False
        # Fusing across regions would move work into a loop.
        if pattern.single_use and not (value.has_one_use and op.parent is user.parent):
            return False
    return True


def _match_operands(
    patterns: tuple[Pattern, ...], values: list[Value], match: Match
) -> list[Match]:
    found = [match]
    for place, pattern in enumerate(patterns):
        value, extended = values[place], []
        if isinstance(pattern, Capture):
            bound = value.constant if pattern.constant else value
            for bindings, ops in found:
                if bindings.get(pattern.name, bound) is bound:
                    extended.append(({**bindings, pattern.name: bound}, ops))
        else:
            assert isinstance(pattern, OpPattern) and value.op
            for partial in found:
                extended += match_op(pattern, value.op, partial)
        found = extended
    return found
