"""How LiteRT holds variables and tables, and the function that gives them their contents."""

import numpy as np

from tflower.dialects import func, tf, tfl
from tflower.dialects.tf.state import NO_VALUE, held_by
from tflower.dialects.tfl import state
from tflower.dialects.tfl.dialect import XNNPACK_RANK
from tflower.dialects.tfl.elementwise import bitcast
from tflower.ir import (
    Dense,
    ElementType,
    Location,
    Module,
    Operation,
    Region,
    Value,
    dense,
    is_static,
)
from tflower.ir.attributes import Symbol
from tflower.ir.dense import SMALL
from tflower.ir.graph import shape_of_type, twin_of
from tflower.ir.types import F16, F32, I16, I32, I64, STRING
from tflower.passes.tf.lookup import same_contents

TABLE_TYPES = ((STRING, I64), (I64, STRING))
TABLE_NUMBER = "tflower.table_id"
"""On a `tf` table that the initialiser fills."""

# The space keeps the name apart from signature keys.
_INITIALIZER = Symbol("initialize state")
_SAME_WIDTH = {F32: I32, F16: I16}


def stored_as(handle: Value) -> ElementType:
    """XNNPACK takes over variables of floats, never resizes one, and fails on a high rank. It
    leaves integers alone."""
    held = held_by(handle)
    assert held
    shape = shape_of_type(held)
    if is_static(shape) and len(shape) <= XNNPACK_RANK:
        return held.element
    return _SAME_WIDTH.get(held.element, held.element)


def as_bits_of(element: ElementType, value: Value) -> Value:
    return value if value.element is element else bitcast(value, element=element)


def open_variable(old: Operation) -> Value:
    attrs = {"shared_name": old.attrs["shared_name"]}
    return state.var_handle.build([], attrs, results=[twin_of(old.result)]).result


def assignment(handle: Value, value: Value) -> Operation:
    return state.assign_variable.build([handle, as_bits_of(stored_as(handle), value)])


def open_table(old: Operation) -> Value:
    attrs = {name: old.attrs[name] for name in ("key_dtype", "value_dtype")}
    attrs["table_id"] = old.extra[TABLE_NUMBER]
    return state.hashtable.build([], attrs, results=[twin_of(old.result)]).result


def add_initializer(module: Module) -> None:
    """One function sets them all. LiteRT runs it once, for whichever entry is called first."""
    if module.body.find_symbol(_INITIALIZER):
        return
    handles: list[Operation] = []
    for function in func.functions(module).values():
        if own := list(filter(_has_contents, function.walk())):
            attrs = {"session_init_function": _INITIALIZER}
            start = state.call_once.build([], attrs, location=own[0].location)
            function.regions[0].insert(start, before=function.regions[0].first)
            handles += own
    if not handles:
        return
    body = Region()
    variables = {op.attrs["shared_name"]: op for op in handles if op.definition is tf.VarHandleOp}
    for old in variables.values():
        write = assignment(open_variable(old), _first_value(old.attrs["initial_value"]))
        write.location = old.location
        body.add(write)
    # LiteRT numbers its variables from 0, and a table must not have the number of one.
    _fill_tables(body, [op for op in handles if op.definition is tf.HashTableV2], len(variables))
    body.add(func.return_.build([], location=Location(_INITIALIZER)))
    func.define(module, _INITIALIZER, body)


def _has_contents(op: Operation) -> bool:
    if op.definition is tf.HashTableV2:
        return (op.attrs["keys"].element, op.attrs["values"].element) in TABLE_TYPES
    return op.definition is tf.VarHandleOp and op.attrs["initial_value"] is not NO_VALUE


def _first_value(value: Dense) -> Value:
    """A large cache that starts as zeros takes no room in the file."""
    if value.size > SMALL and value.element.is_number:
        array = np.asarray(value.array() if value.splat() is None else value.splat())
        if not array.any() and not np.signbit(array.real).any():
            zeros = tfl.fill(value.shape, dense(0, value.element))
            if zeros.op and not tfl.fill.objection(zeros.op):
                return zeros
    return tfl.DIALECT.make_constant(value)


def _fill_tables(body: Region, handles: list[Operation], number: int) -> None:
    by_name: dict[str, Operation] = {}
    for old in handles:
        name, keys, values = (old.attrs[key] for key in ("shared_name", "keys", "values"))
        if name in by_name and same_contents(by_name[name], keys, values):
            old.extra = by_name[name].extra
            continue
        old.extra = {TABLE_NUMBER: number}
        by_name[name], number = old, number + 1
        operands = [open_table(old), keys, values]
        body.add(state.hashtable_import.build(operands, location=old.location))
