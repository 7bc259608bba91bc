"""The `func` dialect: functions and calls."""

from collections.abc import Sequence
from typing import Any

from tflower.errors import quote
from tflower.interpreter import Interpreter
from tflower.ir import (
    Dialect,
    Effect,
    InvalidOp,
    Location,
    Module,
    Operation,
    Region,
    Semantics,
    Value,
)
from tflower.ir.attributes import List, Symbol
from tflower.ir.sizes import compatible
from tflower.ir.types import UNTYPED
from tflower.kernels.checks import one_of_choices, require
from tflower.kernels.control_flow import TERMINATOR

DIALECT = Dialect("func")


def _verify_function(op: Operation) -> None:
    (body,) = op.regions
    assert op.parent
    require(op.parent.find_symbol(op.attrs["sym_name"]) is op, "another function has its name")
    require(body.terminator.definition is return_, "must end in func.return")
    one_of_choices(op.attrs["sym_visibility"], ("public", "private", "nested"), "visibility")
    if promised := op.extra.get("function_type"):  # Kept by the parser only if it is broken.
        raise InvalidOp(f"returns {_types(body.yielded)}, but its type is {promised}")
    for role, values in (("input", body.arguments), ("output", body.yielded)):
        names, tensors = op.attrs[f"{role}_names"], op.attrs[f"{role}_tensors"]
        named = len(names) == len(values) or not (names or op.attrs["signatures"])
        require(named and len(tensors) in (0, len(values)), f"needs a name for each {role}")
    for attribute in _NAME_LISTS:
        is_text = all(isinstance(name, str) for name in op.attrs[attribute])
        require(is_text, f"its {attribute} must be strings")


def _types(values: Sequence[Value]) -> str:
    return f"({', '.join(repr(value.written_type) for value in values)})"


def _verify_call(op: Operation) -> None:
    callee = callee_of(op)
    if callee.definition is not func or not callee.regions or not callee.regions[0].last:
        return
    body = callee.regions[0]
    for role, ours, theirs in (
        ("takes", op.operands, body.arguments),
        ("gives", op.results, body.yielded),
    ):
        if len(ours) != len(theirs) or not all(map(_may_be_same, ours, theirs)):
            name = quote(op.attrs["callee"])
            raise InvalidOp(f"{role} {_types(ours)}, but {name} {role} {_types(theirs)}")


def _may_be_same(a: Value, b: Value) -> bool:
    same_element = a.element is b.element or UNTYPED in (a.element, b.element)
    return same_element and compatible(a.shape, b.shape)


def _run_call(interpreter: Interpreter, op: Operation, *arguments: Any) -> list[Any]:
    callee = callee_of(op)
    require(callee.definition is func, "calls a function that has no body")
    try:
        return interpreter.call(callee, arguments)
    except RecursionError:
        raise InvalidOp("calls are nested deeper than Python's recursion limit") from None


_NAME_LISTS: dict[str, Any] = dict.fromkeys(
    ("signatures", "input_names", "output_names", "input_tensors", "output_tensors"), List()
)

# A public function is an entry. Users call it under the keys in `signatures`, with `input_names`
# and `output_names`. The `_tensors` lists name its tensors in a file, if they have other names.
func = DIALECT.declare(
    "func",
    "",
    Semantics(None, verify=_verify_function, regions=1),
    sym_name=str,
    sym_visibility="public",
    **_NAME_LISTS,
)
call = DIALECT.declare(
    "call",
    "arguments*",
    Semantics(
        None,
        interpret=_run_call,
        verify=_verify_call,
        effects=Effect.STATEFUL | Effect.MAY_FAIL,
        callee="callee",
    ),
    callee=Symbol,
)
return_ = DIALECT.declare("return", "results*", TERMINATOR)


def lookup(user: Operation, name: str) -> Operation:
    """The function that `user` means by `name`. One without a body is an undeclared op."""
    op: Operation | None = user
    while op and op.parent:
        if "sym_name" in op.attrs and (found := op.parent.find_symbol(name)):
            return found
        op = op.parent.owner
    raise InvalidOp(f"there is no function {quote(name)}")


def callee_of(call: Operation) -> Operation:
    return lookup(call, call.attrs[call.definition.semantics.callee])


def define(module: Module, name: str, body: Region, **attrs: Any) -> Operation:
    """A new function, by default private unless it has `signatures`."""
    visibility = "public" if attrs.get("signatures") else "private"
    attrs = {"sym_name": name, "sym_visibility": visibility, **attrs}
    function = func.build([], attrs, [body], Location(name))
    module.body.insert(function)
    return function


def build_call(callee: Operation, arguments: Sequence[Value], location: Location) -> Operation:
    results = [Value.of_type(value.type) for value in callee.regions[0].yielded]
    return call.build(
        arguments, {"callee": Symbol(callee.attrs["sym_name"])}, (), location, results
    )


def functions(module: Module) -> dict[str, Operation]:
    return {op.attrs["sym_name"]: op for op in module.body if op.definition is func}


def is_entry(function: Operation) -> bool:
    return bool(function.attrs["sym_visibility"] == "public")


def entries(module: Module) -> list[Operation]:
    return [function for function in functions(module).values() if is_entry(function)]
