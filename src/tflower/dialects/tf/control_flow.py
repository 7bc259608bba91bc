"""Branches, loops and calls: with regions, as passes want them, and with names of functions."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from tflower.dialects import func
from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import TypeList, require_match, types_of
from tflower.errors import quote
from tflower.interpreter import Interpreter
from tflower.ir import Effect, Inferred, OpDef, Operation, Region, Semantics, Value
from tflower.ir.attributes import List, Symbol
from tflower.ir.graph import shape_of_type
from tflower.ir.types import I32, Signature
from tflower.kernels import control_flow as k
from tflower.kernels.checks import of_rank, require


def signature(user: Operation, name: str, role: str) -> tuple[TypeList, TypeList]:
    """The input and result types of the function that `user` calls by `name`."""
    function = func.lookup(user, name)
    given = function.attrs.get("function_type", function.extra.get("function_type"))
    if isinstance(given, Signature):
        return TypeList(f"{role} input", given.inputs), TypeList(f"{role} result", given.results)
    if function.definition is not func.func or not (function.regions and function.regions[0].last):
        return TypeList(f"{role} input", None), TypeList(f"{role} result", None)
    return _region_signature(function.regions[0], role)


def _region_signature(region: Region, role: str) -> tuple[TypeList, TypeList]:
    return types_of(f"{role} input", region.arguments), types_of(f"{role} result", region.yielded)


def _verify_call(op: Operation) -> None:
    inputs, results = signature(op, op.attrs["f"], "function")
    require_match(types_of("input", op.operands), inputs)
    require_match(types_of("result", op.results), results)


def _verify_branches(op: Operation, names: dict[str, str]) -> None:
    branches = [signature(op, name, role) for role, name in names.items()]
    for inputs, results in branches:
        require_match(inputs, types_of("input", op.operands[1:]))
        require_match(results, types_of("result", op.results))
    for (first, _), (second, _) in combinations(branches, 2):
        require_match(first, second)


def _verify_if(op: Operation) -> None:
    _verify_branches(op, {role: op.attrs[role] for role in ("then_branch", "else_branch")})


def _verify_index(index: Value) -> None:
    of_rank(index, 0, "branch index")
    require(index.element is I32, f"its branch index must be i32, not {index.element}")


def _verify_case(op: Operation) -> None:
    _verify_index(op.operands[0])
    names = op.attrs["branches"]
    require(names and all(isinstance(n, Symbol) for n in names), "its branches must be functions")
    _verify_branches(op, {f"branch #{i}": name for i, name in enumerate(names)})


def _verify_loop(op: Operation, condition_inputs: TypeList, body: Sequence[TypeList]) -> None:
    """With `shape_invariant`, a value's shape may change from turn to turn."""
    inputs, results = types_of("input", op.operands), types_of("result", op.results)
    body_inputs, body_results = body
    if "shape_invariant" not in op.extra:
        require_match(inputs, results)
    require_match(inputs, condition_inputs)
    require_match(inputs, body_inputs)
    for pair in combinations((results, body_results, condition_inputs, body_inputs), 2):
        require_match(*pair)


def _verify_while(op: Operation) -> None:
    inputs, (_, results) = signature(op, op.attrs["cond"], "condition")
    require(results is None or len(results) == 1, "its condition must give one result")
    _verify_loop(op, inputs, signature(op, op.attrs["body"], "body"))


def _verify_if_region(op: Operation) -> None:
    k.require_yields(op, Yield)
    for role, region in zip(("then", "else"), op.regions, strict=True):
        require(not region.arguments, f"its {role} region must have no arguments")


def _verify_case_region(op: Operation) -> None:
    k.require_yields(op, Yield)
    _verify_index(op.operands[0])
    require(not any(region.arguments for region in op.regions), "its branches take no arguments")


def _infer_while_region(*initial: Value, regions: Sequence[Region]) -> list[Inferred]:
    """The body's argument types are the loop's invariants: they hold in every iteration."""
    condition, body = regions
    flag, forwarded = condition.yielded[:1], condition.yielded[1:]
    require(
        flag and forwarded in ([], condition.arguments),
        "its condition must give one result, and after it nothing but all its arguments",
    )
    inputs, results = _region_signature(body, "body")
    require_match(types_of("input", initial), inputs)
    require_match(types_of("condition input", condition.arguments), inputs)
    require_match(results, inputs)
    return [(argument.element, shape_of_type(argument.type)) for argument in body.arguments]


def _verify_while_region(op: Operation) -> None:
    k.require_yields(op, Yield)
    condition, body = op.regions
    inputs, _ = _region_signature(condition, "condition")
    _verify_loop(op, inputs, _region_signature(body, "body"))


def _verify_yield(op: Operation) -> None:
    owner = op.parent and op.parent.owner
    is_tf = owner and owner.definition.dialect is op.definition.dialect
    require(is_tf, "must end a region of a tf op, such as tf.IfRegion or tf.WhileRegion")


def _call(interpreter: Interpreter, op: Operation, name: str, arguments: Sequence[Any]) -> Any:
    callee = func.lookup(op, name)
    require(callee.definition is func.func, f"calls {quote(name)}, which has no body")
    return interpreter.call(callee, arguments)


def _run_call(interpreter: Interpreter, op: Operation, *arguments: Any) -> Any:
    return _call(interpreter, op, op.attrs["f"], arguments)


def _run_if(interpreter: Interpreter, op: Operation, condition: Any, *arguments: Any) -> Any:
    branch = op.attrs["then_branch" if k.truth(condition) else "else_branch"]
    return _call(interpreter, op, branch, arguments)


def _run_case(interpreter: Interpreter, op: Operation, index: Any, *arguments: Any) -> Any:
    return _call(interpreter, op, k.chosen_branch(op.attrs["branches"], index.item()), arguments)


def _run_while(interpreter: Interpreter, op: Operation, *initial: Any) -> Any:
    values = list(initial)
    while k.truth(_call(interpreter, op, op.attrs["cond"], values)[0]):
        values = _call(interpreter, op, op.attrs["body"], values)
    return values


def _calling(
    name: str, operands: str, run: Any, verify: Any, callee: str = "", **attributes: Any
) -> OpDef:
    """An op that calls functions. They may do anything, and tell the types of its results."""

    def verify_with_tensors(op: Operation) -> None:
        for value in op.operands + op.results:
            require(value.element.in_tensor, f"takes and gives tensors only, not {value.type}")
        verify(op)

    effects = Effect.STATEFUL | Effect.MAY_FAIL
    semantics = Semantics(
        None, interpret=run, verify=verify_with_tensors, effects=effects, callee=callee
    )
    return declare(name, operands, semantics, **attributes)


IfRegion = declare("IfRegion", "condition", k.IF._replace(verify=_verify_if_region))
CaseRegion = declare("CaseRegion", "index", k.CASE._replace(verify=_verify_case_region))
WhileRegion = declare(
    "WhileRegion",
    "initial*",
    k.WHILE._replace(infer=_infer_while_region, verify=_verify_while_region),
)
Yield = declare("Yield", "results*", k.TERMINATOR._replace(verify=_verify_yield))

If = _calling(
    "If",
    "condition arguments*",
    _run_if,
    _verify_if,
    then_branch=Symbol,
    else_branch=Symbol,
    is_stateless=False,
)
Case = _calling(
    "Case", "index arguments*", _run_case, _verify_case, branches=List, is_stateless=False
)
While = _calling(
    "While", "initial*", _run_while, _verify_while, cond=Symbol, body=Symbol, is_stateless=False
)
PartitionedCall, StatefulPartitionedCall = (
    _calling(
        name,
        "arguments*",
        _run_call,
        _verify_call,
        callee="f",
        f=Symbol,
        config="",
        config_proto="",
        executor_type="",
    )
    for name in ("PartitionedCall", "StatefulPartitionedCall")
)
