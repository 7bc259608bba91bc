"""Checking IR against the rules of SSA and its ops' declarations."""

from tflower.errors import Diagnosed
from tflower.ir.declarations import ONE_OR_MORE, InvalidOp, UndeclaredOp
from tflower.ir.graph import Operation, Region, Value, twin_of
from tflower.ir.locations import Diagnostic
from tflower.ir.types import ABSENT


def verify_body(body: Region, refine: bool) -> None:
    """Raise Error at the first fault or, for IR from text, at the first in each function."""
    body.symbols = None  # A pass may have renamed a function.
    visible: set[Value] = set()
    diagnostics: list[Diagnostic] = []
    for op in body:
        try:
            _verify_with_regions(op, visible, refine)
        except Diagnosed as problem:
            diagnostics += problem.diagnostics
        visible.update(op.results)
    if diagnostics:
        raise Diagnosed(diagnostics)


def _verify_with_regions(op: Operation, visible: set[Value], refine: bool) -> None:
    for region in op.regions:
        defined = list(region.arguments)
        visible.update(defined)
        for nested in region:
            _verify_with_regions(nested, visible, refine)
            defined += nested.results
            visible.update(nested.results)
        visible.difference_update(defined)
    try:
        _verify_uses(op, visible)
        if not isinstance(op.definition, UndeclaredOp):
            _verify_structure(op)
            _verify_meaning(op, refine)
    except InvalidOp as problem:
        raise problem.at(op.location) from None


def _verify_uses(op: Operation, visible: set[Value]) -> None:
    if not visible.issuperset(op.operands):
        raise InvalidOp("uses a value that is not defined before it")
    if sum(operand.users.get(op, 0) for operand in set(op.operands)) != len(op.operands):
        raise InvalidOp("is missing from the users of an operand")


def _verify_structure(op: Operation) -> None:
    definition, semantics = op.definition, op.definition.semantics
    definition.check_form(len(op.operands), op.attrs)
    if semantics.is_terminator and (op.next or op.results):
        raise InvalidOp("must be the last op of its region, and have no results")
    wanted = max(len(op.regions), 1) if semantics.regions == ONE_OR_MORE else semantics.regions
    if len(op.regions) != wanted:
        raise InvalidOp(f"has {len(op.regions)} regions, but should have {wanted}")
    if not all(region.last and _may_end_region(region.last) for region in op.regions):
        raise InvalidOp("has a region that does not end in a terminator")
    if semantics.infer and not semantics.regions:
        require_tensors(op)


def require_tensors(op: Operation) -> None:
    """Asked here of every op that infers its results. Other ops may ask it themselves."""
    for index, operand in enumerate(op.operands):
        is_optional = operand.element is ABSENT and index in op.definition.optional
        if not (operand.element.in_tensor or is_optional):
            raise InvalidOp(f"its operand {index} must be a tensor, not {operand.type}")


def _may_end_region(op: Operation) -> bool:
    return op.definition.semantics.is_terminator or isinstance(op.definition, UndeclaredOp)


def _verify_meaning(op: Operation, refine: bool) -> None:
    definition = op.definition
    if refine:
        definition.reinfer(op)
    else:
        stand_in = Operation(definition, op.operands, list(map(twin_of, op.results)), op.attrs)
        stand_in.regions = op.regions
        definition.reinfer(stand_in)
    if definition.semantics.verify:
        definition.semantics.verify(op)
