"""Branches and loops, and the ops that only tell a compiler how to treat what they pass on."""

import re
from collections.abc import Sequence
from typing import Any

from tflower.dialects import func
from tflower.dialects.stablehlo.dialect import declare
from tflower.errors import quote
from tflower.ir import Inferred, InvalidOp, Operation, Region, Semantics, Value
from tflower.ir.attributes import Dictionary, Symbol, TypedInt
from tflower.ir.sizes import compatible
from tflower.ir.types import BOOL, I32, ElementType
from tflower.kernels import control_flow as k
from tflower.kernels.checks import require
from tflower.kernels.elementwise import infer_like_input

_NAMESPACED = re.compile(r"[A-Za-z]\w*(?:\.[\w$]+)+", re.ASCII)


def require_alike(values: Sequence[Value], others: Sequence[Value], roles: str) -> None:
    if len(values) != len(others) or not all(
        a.element is b.element and compatible(a.shape, b.shape)
        for a, b in zip(values, others, strict=True)
    ):
        ours, theirs = ([value.type for value in listed] for listed in (values, others))
        raise InvalidOp(f"its {roles} must be alike, but are {ours} and {theirs}")


def require_scalar(values: Sequence[Value], element: ElementType, role: str) -> None:
    if len(values) != 1 or values[0].element is not element or values[0].shape:
        raise InvalidOp(f"its {role} must be one {element}, not {[v.type for v in values]}")


def verify_returns(op: Operation) -> None:
    k.require_yields(op, return_)


def _branching(semantics: Semantics, selector: ElementType, role: str) -> Semantics:
    def infer(chosen: Value, regions: Sequence[Region]) -> Any:
        require_scalar([chosen], selector, role)
        for region in regions:
            require(not region.arguments, "its branches must have no arguments")
            require_alike(regions[0].yielded, region.yielded, "branches")
        assert semantics.infer
        return semantics.infer(chosen, regions)

    return semantics._replace(infer=infer, verify=verify_returns)


def _infer_while(*initial: Value, regions: Sequence[Region]) -> list[Inferred]:
    condition, body = regions
    require_scalar(condition.yielded, BOOL, "condition")
    require_alike(initial, condition.arguments, "operands and its condition's arguments")
    require_alike(initial, body.arguments, "operands and its body's arguments")
    require_alike(initial, body.yielded, "operands and its body's results")
    return list(map(infer_like_input, initial))  # A value keeps its shape from turn to turn.


def _verify_return(op: Operation) -> None:
    owner = op.parent and op.parent.owner
    prefix = owner and owner.definition.dialect.name
    require(prefix in ("stablehlo", "mhlo"), "must end a region of a stablehlo op")


def _decomposition(op: Operation) -> Operation:
    function = func.lookup(op, op.attrs["decomposition"])
    require(
        function.definition is func.func and function.regions[0].last,
        "its decomposition has no body",
    )
    return function


def _verify_composite(op: Operation) -> None:
    name = op.attrs["name"]
    require(_NAMESPACED.fullmatch(name), f"its name {quote(name)} must be like namespace.op")
    body = _decomposition(op).regions[0]
    require_alike(op.operands, body.arguments, "operands and its decomposition's arguments")
    require_alike(op.results, body.yielded, "results and its decomposition's")


return_ = declare("return", "results*", k.TERMINATOR._replace(verify=_verify_return))
if_ = declare("if", "condition", _branching(k.IF, BOOL, "condition"))
case = declare("case", "index", _branching(k.CASE, I32, "index"))
while_ = declare(
    "while",
    "initial*",
    k.WHILE._replace(infer=_infer_while, verify=verify_returns),
)
optimization_barrier = declare(
    "optimization_barrier",
    "values*",
    Semantics(
        lambda *values: list(map(infer_like_input, values)),
        interpret=lambda _interpreter, _op, *values: list(values),
    ),
)
composite = declare(
    "composite",
    "operands*",
    Semantics(
        None,
        interpret=lambda interpreter, op, *values: interpreter.call(_decomposition(op), values),
        verify=_verify_composite,
        effects=func.call.semantics.effects,
    ),
    name=str,
    decomposition=Symbol,
    composite_attributes=Dictionary(),
    version=TypedInt(0, I32),
)
