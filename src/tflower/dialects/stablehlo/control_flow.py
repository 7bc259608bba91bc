"""Branches and loops, and the barrier that keeps a compiler from looking through a value."""

from collections.abc import Sequence
from typing import Any

from tflower.dialects.stablehlo.dialect import declare
from tflower.ir import Inferred, InvalidOp, Operation, Region, Semantics, Value
from tflower.ir.sizes import compatible
from tflower.ir.types import BOOL, I32, ElementType
from tflower.kernels import control_flow as k
from tflower.kernels.checks import require
from tflower.kernels.elementwise import infer_like_input


def require_alike(values: Sequence[Value], others: Sequence[Value], roles: str) -> None:
    if len(values) != len(others) or not all(
        a.element is b.element and compatible(a.shape, b.shape)
        for a, b in zip(values, others, strict=True)
    ):
        ours, theirs = ([value.type for value in listed] for listed in (values, others))
        raise InvalidOp(f"its {roles} must be alike, but are {ours} and {theirs}")


def _require_scalar(values: Sequence[Value], element: ElementType, role: str) -> None:
    if len(values) != 1 or values[0].element is not element or values[0].shape:
        raise InvalidOp(f"its {role} must be one {element}, not {[v.type for v in values]}")


def _branching(selector: ElementType, role: str) -> Any:
    def verify(op: Operation) -> None:
        k.require_yields(op, return_)
        _require_scalar(op.operands, selector, role)
        for region in op.regions:
            require(not region.arguments, "its branches must have no arguments")
            require_alike(region.yielded, op.regions[0].yielded, "branches")

    return verify


def _infer_while(*initial: Value, regions: Sequence[Region]) -> list[Inferred]:
    condition, body = regions
    _require_scalar(condition.yielded, BOOL, "condition")
    require_alike(initial, condition.arguments, "operands and its condition's arguments")
    require_alike(initial, body.arguments, "operands and its body's arguments")
    require_alike(initial, body.yielded, "operands and its body's results")
    return list(map(infer_like_input, initial))  # A value keeps its shape from turn to turn.


def _verify_return(op: Operation) -> None:
    owner = op.parent and op.parent.owner
    prefix = owner and owner.definition.dialect.name
    require(prefix in ("stablehlo", "mhlo"), "must end a region of a stablehlo op")


return_ = declare("return", "results*", k.TERMINATOR._replace(verify=_verify_return))
if_ = declare("if", "condition", k.IF._replace(verify=_branching(BOOL, "condition")))
case = declare("case", "index", k.CASE._replace(verify=_branching(I32, "index")))
while_ = declare(
    "while",
    "initial*",
    k.WHILE._replace(infer=_infer_while, verify=lambda op: k.require_yields(op, return_)),
)
optimization_barrier = declare(
    "optimization_barrier",
    "values*",
    Semantics(
        lambda *values: list(map(infer_like_input, values)),
        interpret=lambda _interpreter, _op, *values: list(values),
    ),
)
