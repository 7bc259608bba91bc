"""Branches and loops, whose parts are regions."""

from collections.abc import Sequence
from typing import Any, TypeVar

from tflower.interpreter import Interpreter
from tflower.ir import Inferred, InvalidOp, OpDef, Operation, Region, Semantics, Value
from tflower.ir.declarations import ONE_OR_MORE
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import either_shape
from tflower.ir.types import UNTYPED, Kind
from tflower.kernels.checks import require

_T = TypeVar("_T")


def require_yields(op: Operation, terminator: OpDef) -> None:
    for region in op.regions:
        ends_in = region.terminator.definition
        require(ends_in is terminator, f"its regions must end in {terminator}, not {ends_in}")


def _either(a: Value, b: Value) -> Inferred:
    """What holds of a value that is one of the two."""
    if UNTYPED in (a.element, b.element):
        return UNTYPED, None
    if a.element.kind is Kind.RESOURCE and a.element is not b.element:
        return UNTYPED, None
    both_quantized = a.element.kind is b.element.kind is Kind.QUANTIZED
    require(a.element is b.element or both_quantized, "its branches give different types")
    return a.element, either_shape(a.shape, b.shape)


def _infer_branches(selector: Value, regions: Sequence[Region]) -> list[Inferred]:
    first, *others = (region.yielded for region in regions)
    inferred: list[Inferred] = [(value.element, value.shape) for value in first]
    for other in others:
        require(len(other) == len(first), "its branches give different numbers of results")
        inferred = [_either(Value(*a), b) for a, b in zip(inferred, other, strict=True)]
    return inferred


def truth(condition: Any) -> bool:
    """TensorFlow's rule: a scalar by its value, any other tensor by having elements."""
    return bool(condition.size if condition.ndim else condition.item())


def _run_if(interpreter: Interpreter, op: Operation, condition: Any) -> list[Any]:
    return interpreter.run_region(op.regions[0 if truth(condition) else 1])


def chosen_branch(branches: Sequence[_T], index: int) -> _T:
    """The last one is the default."""
    return branches[index if 0 <= index < len(branches) else -1]


def _run_case(interpreter: Interpreter, op: Operation, index: Any) -> list[Any]:
    return interpreter.run_region(chosen_branch(op.regions, index.item()))


def _infer_while(*initial: Value, regions: Sequence[Region]) -> list[Inferred]:
    """The regions' argument types are the loop's invariants: they hold in every iteration."""
    condition, body = regions
    require(len(condition.yielded) == 1, "its condition must give one result")
    parts = {"inputs": initial, "condition arguments": condition.arguments, "yields": body.yielded}
    for role, values in parts.items():
        if len(values) != len(body.arguments):
            raise InvalidOp(f"has {len(values)} {role}, but {len(body.arguments)} body arguments")
    return [(argument.element, shape_of_type(argument.type)) for argument in body.arguments]


def _run_while(interpreter: Interpreter, op: Operation, *initial: Any) -> list[Any]:
    condition, body = op.regions
    values = list(initial)
    while truth(interpreter.run_region(condition, values)[0]):
        values = interpreter.run_region(body, values)
    return values


def loop_body(op: Operation) -> Region | None:
    """The region that `op` repeats, if it is a loop of any dialect."""
    return op.regions[1] if op.definition.semantics.interpret is _run_while else None


IF = Semantics(_infer_branches, interpret=_run_if, regions=2)
CASE = Semantics(_infer_branches, interpret=_run_case, regions=ONE_OR_MORE)
WHILE = Semantics(_infer_while, interpret=_run_while, regions=2)
TERMINATOR = Semantics(None, is_terminator=True)
