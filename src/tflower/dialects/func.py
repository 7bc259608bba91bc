"""The `func` dialect: functions and calls."""

from collections.abc import Sequence
from typing import Any

from tflower.interpreter import Interpreter
from tflower.ir import Dialect, Effect, Location, Module, Operation, Region, Semantics, Value
from tflower.kernels.checks import require
from tflower.kernels.control_flow import TERMINATOR

DIALECT = Dialect("func")


def _verify_function(op: Operation) -> None:
    (body,) = op.regions
    if is_entry(op):
        require(len(op.attrs["input_names"]) == len(body.arguments), "needs a name for each input")
        require(len(op.attrs["output_names"]) == len(body.yielded), "needs a name for each output")


def _run_call(interpreter: Interpreter, op: Operation, *arguments: Any) -> list[Any]:
    return interpreter.call(functions(interpreter.module)[op.attrs["callee"]], arguments)


# An entry function is one with `signatures`: the keys under which users call it.
func = DIALECT.declare(
    "func",
    "",
    Semantics(None, verify=_verify_function),
    sym_name=str,
    signatures=(),
    input_names=(),
    output_names=(),
)
call = DIALECT.declare(
    "call",
    "arguments*",
    Semantics(None, interpret=_run_call, effects=Effect.STATEFUL | Effect.MAY_FAIL),
    callee=str,
)
return_ = DIALECT.declare("return", "results*", TERMINATOR)


def define(module: Module, name: str, body: Region, **attrs: Any) -> Operation:
    function = func.build([], {"sym_name": name, **attrs}, [body], Location(name))
    module.body.insert(function)
    return function


def build_call(callee: Operation, arguments: Sequence[Value], location: Location) -> Operation:
    results = [Value.of_type(value.type) for value in callee.regions[0].yielded]
    return call.build(arguments, {"callee": callee.attrs["sym_name"]}, (), location, results)


def functions(module: Module) -> dict[str, Operation]:
    return {op.attrs["sym_name"]: op for op in module.body if op.definition is func}


def is_entry(function: Operation) -> bool:
    return bool(function.attrs["signatures"])


def entries(module: Module) -> list[Operation]:
    return [function for function in functions(module).values() if is_entry(function)]
