"""Matching a pattern against an op."""

from typing import Any, TypeAlias

from tflower.ir import Operation, Value
from tflower.ir.patterns import OpPattern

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
    if pattern.operands is None:
        return [match]
    if len(pattern.operands) != len(op.operands):
        return []
    found = _match_operands(pattern, op.operands, op, match)
    if op.definition.semantics.commutative:
        found += _match_operands(pattern, op.operands[::-1], op, match)
    return found


def _match_operands(
    pattern: OpPattern, values: list[Value], user: Operation, match: Match
) -> list[Match]:
    for place, inner in pattern.inner:  # This settles most attempts, before anything is bound.
        value = values[place]
        if value.op is None or value.op.definition not in inner.definitions:
            return []
        # Fusing across regions would move work into a loop.
        if inner.single_use and not (value.has_one_use and value.op.parent is user.parent):
            return []
    bindings = match[0].copy()
    for place, capture in pattern.captures:
        bound = values[place].constant if capture.constant else values[place]
        if bound is None or bindings.setdefault(capture.name, bound) is not bound:
            return []
    found = [(bindings, match[1])]
    for place, inner in pattern.inner:
        op = values[place].op
        assert op
        found = [deeper for partial in found for deeper in match_op(inner, op, partial)]
    return found
