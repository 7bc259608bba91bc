"""Variables. A handle names its variable, and may carry the value that it starts with."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.interpreter import Interpreter
from tflower.ir import (
    Array,
    Dense,
    Effect,
    ElementType,
    Inferred,
    Operation,
    Semantics,
    Value,
    dense,
)
from tflower.ir.attributes import Derived, result_element
from tflower.ir.graph import shape_of_type
from tflower.ir.types import ABSENT, UNTYPED, ResourceType, TensorType, resource_type
from tflower.kernels import slicing
from tflower.kernels.checks import require

NO_VALUE = dense(np.empty(0), ABSENT)
"""The initial value of a variable that gets one from elsewhere, as in upstream's text."""


def _infer_handle(initial_value: Dense, **_: str) -> Inferred:
    if initial_value is NO_VALUE:
        return UNTYPED, None  # Only the text tells the type.
    return resource_type(TensorType(initial_value.element, initial_value.shape)), ()


def _verify_handle(op: Operation) -> None:
    element = op.result.element
    is_typed = isinstance(element, ResourceType) and element.held
    require(is_typed, f"must give a handle with the type of its variable, not {element}")


def _open(interpreter: Interpreter, op: Operation) -> list[Any]:
    name = op.attrs["shared_name"]
    if name not in interpreter.variables:
        require(op.attrs["initial_value"] is not NO_VALUE, "its variable has no value")
        interpreter.variables[name] = op.attrs["initial_value"].array()
    return [name]


def _infer_read(handle: Value, dtype: ElementType) -> Inferred:
    require(isinstance(handle.element, ResourceType), "its input must be a variable")
    held = handle.element.held if isinstance(handle.element, ResourceType) else None
    require(not held or held.element is dtype, f"reads {dtype} from a variable of type {held}")
    return dtype, shape_of_type(held) if held else None


def _infer_gather(handle: Value, positions: Value, dtype: ElementType, batch_dims: int) -> Inferred:
    params = Value(*_infer_read(handle, dtype))
    return slicing.infer_gather(params, positions, batch_dims, batch_dims)


def _gather(interpreter: Interpreter, op: Operation, name: str, positions: Array) -> list[Any]:
    batch_dims = op.attrs["batch_dims"]
    return [slicing.gather(interpreter.variables[name], positions, batch_dims, batch_dims)]


def _update(combine: Callable[[Array, Array], Any]) -> Semantics:
    def assign(interpreter: Interpreter, op: Operation, name: str, value: Array) -> list[Any]:
        interpreter.variables[name] = np.asarray(combine(interpreter.variables[name], value))
        return []

    return Semantics(None, interpret=assign, effects=Effect.READS | Effect.WRITES)


VarHandleOp = declare(
    "VarHandleOp",
    "",
    # Two handles of one name are one variable, unless that name stands for an anonymous one.
    Semantics(_infer_handle, interpret=_open, verify=_verify_handle, effects=Effect.RANDOM),
    container="",
    shared_name="",
    initial_value=Derived(Dense, lambda _: NO_VALUE),
)
ReadVariableOp = declare(
    "ReadVariableOp",
    "handle",
    Semantics(
        _infer_read,
        interpret=lambda interpreter, _, name: [interpreter.variables[name]],
        effects=Effect.READS,
    ),
    dtype=result_element(),
)
ResourceGather = declare(
    "ResourceGather",
    "handle positions",
    Semantics(_infer_gather, interpret=_gather, effects=Effect.READS | Effect.MAY_FAIL),
    dtype=result_element(),
    batch_dims=0,
)
AssignVariableOp = declare(
    "AssignVariableOp", "handle value", _update(lambda _, new: new), validate_shape=False
)
AssignAddVariableOp = declare("AssignAddVariableOp", "handle value", _update(np.add))
AssignSubVariableOp = declare("AssignSubVariableOp", "handle value", _update(np.subtract))
