"""Lowering variables, and giving them their first values."""

import numpy as np

from tflower.dialects import func, tf, tfl
from tflower.dialects.tf.state import NO_VALUE, held_by
from tflower.dialects.tfl import state
from tflower.dialects.tfl.elementwise import bitcast
from tflower.ir import Dense, ElementType, Module, Operation, Region, Value, dense, is_static
from tflower.ir.attributes import Symbol
from tflower.ir.dense import SMALL
from tflower.ir.graph import shape_of_type, twin_of
from tflower.ir.sizes import compatible
from tflower.ir.types import F16, F32, I16, I32
from tflower.passes.tf.functional import in_place_of
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)

# The space keeps the name apart from signature keys.
_INITIALIZER = Symbol("initialize state")
_SAME_WIDTH = {F32: I32, F16: I16}


def _stored_as(handle: Value) -> ElementType:
    """XNNPACK takes over variables of floats, and never resizes one. It leaves integers alone."""
    held = held_by(handle)
    assert held
    if is_static(shape_of_type(held)):
        return held.element
    return _SAME_WIDTH.get(held.element, held.element)


def _as_bits_of(element: ElementType, value: Value) -> Value:
    return value if value.element is element else bitcast(value, element=element)


def _new_handle(old: Operation) -> Value:
    attrs = {"shared_name": old.attrs["shared_name"]}
    return state.var_handle.build([], attrs, results=[twin_of(old.result)]).result


def _assignment(handle: Value, value: Value) -> Operation:
    return state.assign_variable.build([handle, _as_bits_of(_stored_as(handle), value)])


def _require_named(access: Operation) -> None:
    source = access.operands[0].defined_by(state.var_handle)
    if source is None:
        raise Unsupported("its variable has no initial value, or is chosen at run time")
    if access.parent is None or access.parent is not source.parent:
        raise Unsupported("a loop's condition writes its variable, or it is used as a value")


@legalize(tf.VarHandleOp)
def lower_handle(op: Operation, initial_value: Dense) -> Replacement:
    if initial_value is NO_VALUE:
        return None
    _add_initializer(op)
    return _new_handle(op)


@legalize(tf.ReadVariableOp)
def lower_read(op: Operation, handle: Value) -> Replacement:
    _require_named(op)
    stored = Value(_stored_as(handle), op.result.shape)
    state.read_variable.build([handle], results=[stored])
    return _as_bits_of(op.result.element, stored)


@legalize(tf.AssignVariableOp)
def lower_write(op: Operation, handle: Value, value: Value) -> Replacement:
    _require_named(op)
    held = held_by(handle)
    assert held
    shape = shape_of_type(held)
    if not compatible(shape, value.shape) or (is_static(shape) and not is_static(value.shape)):
        raise Unsupported(f"it writes a {value.type} to a variable of type {held}")
    write = _assignment(handle, value)
    write.location = op.location
    return in_place_of(op, write)


def _add_initializer(handle: Operation) -> None:
    """One function sets all variables. LiteRT runs it once, for whichever entry is called first."""
    outermost = handle.parent
    while outermost and outermost.owner:
        outermost = outermost.owner.parent
    assert outermost
    if outermost.find_symbol(_INITIALIZER):
        return
    module, body = Module(outermost), Region()
    sources: dict[str, Operation] = {}
    for function in func.functions(module).values():
        own = [op for op in function.walk() if op.definition is tf.VarHandleOp]
        own = [op for op in own if op.attrs["initial_value"] is not NO_VALUE]
        sources |= {op.attrs["shared_name"]: op for op in own}
        if own:
            attrs = {"session_init_function": _INITIALIZER}
            start = state.call_once.build([], attrs, location=own[0].location)
            function.regions[0].insert(start, before=function.regions[0].first)
    for source in sources.values():
        write = _assignment(_new_handle(source), _first_value(source.attrs["initial_value"]))
        write.location = source.location
        body.add(write)
    body.add(func.return_.build([], location=handle.location))
    func.define(module, _INITIALIZER, body)


def _first_value(value: Dense) -> Value:
    """A large cache that starts as zeros takes no room in the file."""
    if value.size > SMALL and value.element.is_number:
        array = value.array()
        if not array.any() and not np.signbit(array.real).any():
            zeros = tfl.fill(value.shape, dense(0, value.element))
            if zeros.op and not tfl.fill.objection(zeros.op):
                return zeros
    return tfl.DIALECT.make_constant(value)
