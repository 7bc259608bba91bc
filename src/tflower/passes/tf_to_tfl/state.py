"""Lowering variables."""

from tflower.dialects import tf
from tflower.dialects.tf.state import NO_VALUE, held_by
from tflower.dialects.tfl import state
from tflower.ir import (
    Dense,
    Operation,
    Value,
    is_static,
)
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.ir.types import STRING
from tflower.passes.tf.functional import in_place_of
from tflower.passes.tf_to_tfl.initializer import (
    as_bits_of,
    assignment,
    open_variable,
    stored_as,
)
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


def _require_named(access: Operation) -> None:
    source = access.operands[0].defined_by(state.var_handle)
    if source is None:
        raise Unsupported("its variable has no initial value, or is chosen at run time")
    if stored_as(source.result) is STRING:
        raise Unsupported("LiteRT cannot read a variable of strings")
    if access.parent is not source.parent:
        raise Unsupported("its variable is also used in a way that is not supported")


@legalize(tf.VarHandleOp)
def lower_handle(op: Operation, initial_value: Dense) -> Replacement:
    if initial_value is NO_VALUE:
        return None
    return open_variable(op)


@legalize(tf.ReadVariableOp)
def lower_read(op: Operation, handle: Value) -> Replacement:
    _require_named(op)
    stored = Value(stored_as(handle), op.result.shape)
    state.read_variable.build([handle], results=[stored])
    return as_bits_of(op.result.element, stored)


@legalize(tf.AssignVariableOp)
def lower_write(op: Operation, handle: Value, value: Value) -> Replacement:
    _require_named(op)
    held = held_by(handle)
    assert held
    shape = shape_of_type(held)
    if not compatible(shape, value.shape) or (is_static(shape) and not is_static(value.shape)):
        raise Unsupported(f"it writes a {value.type} to a variable of type {held}")
    write = assignment(handle, value)
    write.location = op.location
    return in_place_of(op, write)
