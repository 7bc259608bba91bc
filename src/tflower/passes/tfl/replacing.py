"""Replacing values, quantized ones too, without changing the types that their users see."""

from typing import Any

from tflower.ir import OpDef, Operand, Operation, Value
from tflower.ir.graph import twin_of


def if_same_type(op: Operation, value: Value) -> Value | None:
    """`value` as the replacement for an op that copies it, unless the op changes its type."""
    return value if value.written_type == op.result.written_type else None


def in_place_of(op: Operation, definition: OpDef, *operands: Operand, **attrs: Any) -> Value:
    """The result of a new op, in the type of `op`'s."""
    return definition.build(operands, attrs, results=[twin_of(op.result)]).result
