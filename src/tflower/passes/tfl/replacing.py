"""Replacing values, quantized ones too, without changing the types that their users see."""

from collections.abc import Iterable
from typing import Any

from tflower.ir import OpDef, Operand, Operation, Value
from tflower.ir.graph import detached_ops, twin_of


def if_same_type(op: Operation, value: Value) -> Value | None:
    """`value` as the replacement for an op that copies it, unless the op changes its type."""
    return value if value.written_type == op.result.written_type else None


def in_place_of(op: Operation, definition: OpDef, *operands: Operand, **attrs: Any) -> Value:
    """The result of a new op, in the type of `op`'s."""
    return definition.build(operands, attrs, results=[twin_of(op.result)]).result


def insert_before(user: Operation, values: Iterable[Value]) -> None:
    """Put the new ops that `values` need in front of `user`, with its location."""
    assert user.parent
    for op in detached_ops(value.op for value in values):
        op.location = user.location
        user.parent.insert(op, before=user)
