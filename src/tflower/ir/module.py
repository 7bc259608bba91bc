"""Modules, and copying and checking IR."""

from __future__ import annotations

from tflower.ir.declarations import InvalidOp
from tflower.ir.graph import Operation, Region, Value


class Module:
    """Functions that may call each other, and that share weights and variables."""

    def __init__(self, body: Region | None = None) -> None:
        self.body = body or Region()

    def clone(self) -> Module:
        """An independent copy. Constants are immutable, so it shares their data."""
        return Module(clone_region(self.body))

    def verify(self) -> None:
        """Raise Error at the first op that breaks its declaration or the rules of SSA."""
        _verify_region(self.body, set())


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
            [Value.of_type(result.type) for result in op.results],
            dict(op.attrs),
            [clone_region(nested, mapping) for nested in op.regions],
            op.location,
        )
        reinfer(twin)
        mapping.update(zip(op.results, twin.results, strict=True))
        copy.insert(twin)
    return copy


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


def _verify_region(region: Region, visible: set[Value]) -> None:
    defined = list(region.arguments)
    visible.update(defined)
    for op in region:
        for nested in op.regions:
            _verify_region(nested, visible)
        try:
            _verify_op(op, visible)
        except InvalidOp as problem:
            raise problem.at(op.location) from None
        defined += op.results
        visible.update(op.results)
    visible.difference_update(defined)


def _verify_op(op: Operation, visible: set[Value]) -> None:
    definition = op.definition
    definition.check_form(len(op.operands), op.attrs)
    if not visible.issuperset(op.operands):
        raise InvalidOp("uses a value that is not defined before it")
    if any(operand.users.get(op) != op.operands.count(operand) for operand in op.operands):
        raise InvalidOp("is missing from the users of an operand")
    if definition.semantics.is_terminator and op.next:
        raise InvalidOp("must be the last op of its region")
    if not all(r.last and r.last.definition.semantics.is_terminator for r in op.regions):
        raise InvalidOp("has a region that does not end in a terminator")
    # On a stand-in, so that verifying refines nothing.
    results = [Value(result.element, result.shape) for result in op.results]
    stand_in = Operation(definition, op.operands, results, op.attrs)
    stand_in.regions = op.regions
    definition.reinfer(stand_in)
    if definition.semantics.verify:
        definition.semantics.verify(op)
