"""Modules, and copying IR."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tflower.ir.declarations import InvalidOp
from tflower.ir.graph import Operation, Region, Value, detached_ops, fresh_like
from tflower.ir.types import ElementType
from tflower.ir.verifier import verify_body


class Module:
    """Functions that may call each other, and that share weights and variables.

    `aliases` holds the definitions that locations and verbatim attributes from a text refer to.
    `halves` are the types in which its source computes where it has f32. No file has them.
    """

    def __init__(self, body: Region | None = None, attrs: Mapping[str, Any] | None = None) -> None:
        self.body = body or Region()
        self.attrs = dict(attrs or {})
        self.aliases: dict[str, str] = {}
        self.halves: frozenset[ElementType] = frozenset()

    def clone(self) -> Module:
        """An independent copy. Constants are immutable, so it shares their data."""
        copy = Module(clone_region(self.body), self.attrs)
        copy.aliases, copy.halves = dict(self.aliases), self.halves
        return copy

    def verify(self, refine: bool = False) -> None:
        """Raise Error if an op breaks its declaration or the rules of SSA.

        With `refine`, keep the shapes and constants that are inferred on the way. Passes rely on
        them, and ops that were read with their types, not built, do not have them yet.
        """
        verify_body(self.body, refine)


def clone_region(region: Region, mapping: dict[Value, Value] | None = None) -> Region:
    """A copy that uses `mapping`'s values in place of its keys, and omits mapped arguments."""
    mapping = {} if mapping is None else mapping
    kept = [argument for argument in region.arguments if argument not in mapping]
    copy = Region(argument.type for argument in kept)
    mapping.update(zip(kept, copy.arguments, strict=True))
    for op in region:
        twin = Operation(
            op.definition,
            [mapping.get(operand, operand) for operand in op.operands],
            # New symbols: in a copy that runs on other inputs, the old ones would be false.
            list(map(fresh_like, op.results)),
            dict(op.attrs),
            [clone_region(nested, mapping) for nested in op.regions],
            op.location,
        )
        twin.extra = op.extra
        reinfer(twin)
        mapping.update(zip(op.results, twin.results, strict=True))
        copy.insert(twin)
    return copy


def copy_into(target: Region, source: Region, mapping: dict[Value, Value]) -> list[Value]:
    """Append what `source` does with `mapping`'s values in place of its keys. Gives its yield."""
    for op in detached_ops(value.op for value in mapping.values()):
        op.location = source.terminator.location
        target.insert(op)
    copy = clone_region(source, mapping)
    results = copy.yielded
    copy.terminator.unlink()
    for op in copy:
        op.unlink()
        target.insert(op)
    return results


def reinfer(op: Operation) -> bool:
    """Refine `op`'s results, and mark its users stale if that told anything new."""
    try:
        changed = op.definition.reinfer(op)
    except InvalidOp as problem:
        raise problem.at(op.location) from None
    if changed:
        for result in op.results:
            for user in result.users:
                user.stale = True
    return changed
