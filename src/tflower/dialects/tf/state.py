"""Variables. A handle names its variable, and may carry the value that it starts with."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import with_kinds
from tflower.interpreter import Interpreter
from tflower.ir import (
    Array,
    Dense,
    Effect,
    ElementType,
    Inferred,
    InvalidOp,
    Operation,
    Semantics,
    Value,
    dense,
)
from tflower.ir.attributes import Derived, result_element
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import UNKNOWN, compatible
from tflower.ir.types import (
    ABSENT,
    BOOL,
    I32,
    UNTYPED,
    ResourceType,
    TensorType,
    resource_type,
)
from tflower.kernels import slicing
from tflower.kernels.checks import require

NO_VALUE = dense(np.empty(0), ABSENT)
"""The initial value of a variable that gets one from elsewhere, as in upstream's text."""
_AS_IT_STARTS = TensorType(ABSENT, None)


def held_by(handle: Value) -> TensorType | None:
    """The type that every value of the variable has, if it is known."""
    return handle.element.held if isinstance(handle.element, ResourceType) else None


def _infer_handle(initial_value: Dense, shape: TensorType, **_: str) -> Inferred:
    if initial_value is NO_VALUE:
        return UNTYPED, None  # Only the text tells the type.
    if shape == _AS_IT_STARTS:
        return resource_type(TensorType(initial_value.element, initial_value.shape)), ()
    fits = compatible(shape_of_type(shape), initial_value.shape)
    require(fits, "its initial value does not have the shape of its variable")
    return resource_type(TensorType(initial_value.element, shape.shape)), ()


def _held_shape(results: Sequence[Value]) -> TensorType:
    held = held_by(results[0]) if results else None
    is_open = held and (held.shape is None or None in held.shape)
    return TensorType(UNTYPED, held.shape) if held and is_open else _AS_IT_STARTS


def _verify_handle(op: Operation) -> None:
    element = op.result.element
    require(held_by(op.result), f"must give a handle with the type of its variable, not {element}")


def _open(interpreter: Interpreter, op: Operation) -> list[Any]:
    name = op.attrs["shared_name"]
    if name not in interpreter.variables:
        require(op.attrs["initial_value"] is not NO_VALUE, "its variable has no value")
        interpreter.variables[name] = op.attrs["initial_value"].array()
    return [name]


def _require_variable(handle: Value) -> None:
    require(isinstance(handle.element, ResourceType), "its input must be a variable")


def _infer_read(handle: Value, dtype: ElementType) -> Inferred:
    _require_variable(handle)
    held = held_by(handle)
    if held and held.element is not dtype:
        raise InvalidOp(f"reads {dtype} from a variable of type {held}")
    return dtype, shape_of_type(held) if held else None


def _infer_gather(handle: Value, positions: Value, dtype: ElementType, batch_dims: int) -> Inferred:
    params = Value(*_infer_read(handle, dtype))
    return slicing.infer_gather(params, positions, batch_dims, batch_dims)


def _infer_gather_nd(handle: Value, positions: Value, dtype: ElementType) -> Any:
    assert slicing.GATHER_ND.infer
    return slicing.GATHER_ND.infer(Value(*_infer_read(handle, dtype)), positions)


def _gather_nd(params: Array, positions: Array, **_: Any) -> Any:
    assert slicing.GATHER_ND.kernel
    return slicing.GATHER_ND.kernel(params, positions)


def _infer_shape(handle: Value, out_type: ElementType) -> Inferred:
    _require_variable(handle)
    held = held_by(handle)
    return out_type, (UNKNOWN if held is None or held.shape is None else len(held.shape),)


def _infer_is_initialized(handle: Value) -> Inferred:
    _require_variable(handle)
    return BOOL, ()


def _reading(
    infer: Callable[..., Any], kernel: Callable[..., Any], effects: Effect = Effect.NONE
) -> Semantics:
    """`kernel` takes the variable's value in place of the handle."""

    def read(interpreter: Interpreter, op: Operation, name: str, *others: Array) -> list[Any]:
        computed = kernel(interpreter.variables[name], *others, **op.attrs)
        return [np.asarray(computed, op.result.element.dtype)]

    return Semantics(infer, interpret=read, effects=Effect.READS | effects)


def _verify_elements(op: Operation) -> None:
    held, given = held_by(op.operands[0]), op.operands[-1].element
    fits = not held or held.element is given or held.element.is_opaque or given.is_opaque
    require(fits, f"writes {given} to a variable of type {held}")


def writing(kernel: Callable[..., Any]) -> Semantics:
    """`kernel` gives the variable's next value from its present one, and the other operands."""

    def assign(interpreter: Interpreter, op: Operation, name: str, *others: Array) -> list[Any]:
        old = interpreter.variables[name]
        with np.errstate(all="ignore"):
            interpreter.variables[name] = np.asarray(kernel(old, *others, **op.attrs), old.dtype)
        return []

    effects = Effect.READS | Effect.WRITES
    return Semantics(None, interpret=assign, verify=_verify_elements, effects=effects)


VarHandleOp = declare(
    "VarHandleOp",
    "",
    # Two handles of one name are one variable, unless that name stands for an anonymous one.
    Semantics(_infer_handle, interpret=_open, verify=_verify_handle, effects=Effect.RANDOM),
    container="",
    shared_name="",
    initial_value=Derived(Dense, lambda _: NO_VALUE),
    shape=Derived(_AS_IT_STARTS, _held_shape),
)
ReadVariableOp = declare(
    "ReadVariableOp", "handle", _reading(_infer_read, lambda x, dtype: x), dtype=result_element()
)
ResourceGather = declare(
    "ResourceGather",
    "handle positions",
    _reading(
        _infer_gather,
        lambda x, at, dtype, batch_dims: slicing.gather(x, at, batch_dims, batch_dims),
        Effect.MAY_FAIL,
    ),
    dtype=result_element(),
    batch_dims=0,
)
ResourceGatherNd = declare(
    "ResourceGatherNd",
    "handle positions",
    _reading(_infer_gather_nd, _gather_nd, Effect.MAY_FAIL),
    dtype=result_element(),
)
VariableShape = declare(
    "VariableShape",
    "handle",
    with_kinds(_reading(_infer_shape, lambda x, out_type: x.shape), "out_type"),
    out_type=result_element(I32),
)
VarIsInitializedOp = declare(
    "VarIsInitializedOp", "handle", _reading(_infer_is_initialized, lambda _: True)
)
AssignVariableOp = declare(
    "AssignVariableOp", "handle value", writing(lambda _, new, **__: new), validate_shape=False
)
AssignAddVariableOp = declare("AssignAddVariableOp", "handle value", writing(np.add))
AssignSubVariableOp = declare("AssignSubVariableOp", "handle value", writing(np.subtract))
