"""Variables. A handle names its variable, and carries the value that it starts with."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.interpreter import Interpreter
from tflower.ir import Array, Dense, Effect, ElementType, Inferred, Operation, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.graph import shape_of_type
from tflower.ir.types import ResourceType, TensorType, resource_type
from tflower.kernels import slicing
from tflower.kernels.checks import require


def _infer_handle(shared_name: str, initial_value: Dense) -> Inferred:
    return resource_type(TensorType(initial_value.element, initial_value.shape)), ()


def _open(interpreter: Interpreter, op: Operation) -> list[Any]:
    name = op.attrs["shared_name"]
    if name not in interpreter.variables:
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
    Semantics(_infer_handle, interpret=_open),
    shared_name=str,
    initial_value=Dense,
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
