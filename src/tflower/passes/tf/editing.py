"""Changing the IR in place, for the layout passes, whose steps each span several ops."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.permutations import (
    Order,
    constant_order,
    inverse,
    is_identity,
    permuted,
    permuted_type,
)
from tflower.ir import InvalidOp, Operand, Operation, Value, dense
from tflower.ir.graph import detached_ops
from tflower.ir.types import I32, ElementType


@contextmanager
def reporting_at(op: Operation) -> Iterator[None]:
    try:
        yield
    except InvalidOp as problem:
        raise problem.at(op.location) from None


def order_of(op: Operation | None) -> Order | None:
    """The permutation, if `op` is a transpose by a known one."""
    return constant_order(op.operands[1]) if op and op.definition is tf.Transpose else None


def transposed(x: Value, order: Order, element: ElementType = I32) -> Value:
    """A new transpose, with a permutation of `element`s."""
    result = tf.Transpose(x, dense(order, element))
    if x.declared and x.declared.shape is not None:
        result.declared = permuted_type(x.declared, order)
    return result


def uncovered(x: Value, order: Order, user: Operation) -> Value | None:
    """What `x` is a transpose of, if transposing `x` by `order` undoes that.

    Not from another region than `user`'s: that may be on another device, for which it prepares.
    """
    is_near = x.op and x.op.parent is user.parent
    return x.op.operands[0] if x.op and is_near and order_of(x.op) == inverse(order) else None


def permuted_twin(
    op: Operation,
    operands: Sequence[Operand],
    attrs: Mapping[str, Any],
    orders: Sequence[Order | None],
) -> Operation:
    """A like op, each of whose results is `op`'s transposed by its order, if it has one."""
    results = []
    for old, order in zip(op.results, orders, strict=True):
        shape = permuted(old.shape, order) if order and old.shape else old.shape
        results.append(Value(old.element, shape))
        if old.declared:
            results[-1].declared = permuted_type(old.declared, order) if order else old.declared
    twin = op.definition.build(operands, attrs, (), op.location, results)
    twin.extra = op.extra
    return twin


def replace(op: Operation, values: Sequence[Value]) -> None:
    """New ops take `op`'s location and inherited attributes. Inputs that it alone used go."""
    assert op.parent
    inherited = {name: v for name, v in op.extra.items() if tf.DIALECT.is_inherited(name)}
    for old, new in zip(op.results, values, strict=True):
        if new.op and not new.op.parent:
            new.refine(old.shape)
            new.declared = old.declared
    for made in detached_ops(value.op for value in values):
        made.location, made.extra = op.location, made.extra or inherited
        op.parent.insert(made, before=op)
    for old, new in zip(op.results, values, strict=True):
        old.replace_uses(new)
    _erase(op)


def _erase(op: Operation) -> None:
    doomed = [op]
    while doomed:
        op = doomed.pop()
        if op.parent:
            op.erase()
            doomed += [v.op for v in op.operands if v.op and not v.users and _is_plumbing(v.op)]


def _is_plumbing(op: Operation) -> bool:
    return op.definition is tf.Transpose or op.definition.semantics.is_constant


def drop_if_idle(transpose: Operation) -> None:
    """Remove a transpose that moves nothing, or merge it with one before it in its region."""
    order, x = order_of(transpose), transpose.operands[0]
    if order is None:
        return
    if is_identity(order):
        replace(transpose, [x])
    elif source := uncovered(x, order, transpose):
        replace(transpose, [source])
    elif x.op and x.op.parent is transpose.parent and x.has_one_use and (first := order_of(x.op)):
        element = transpose.operands[1].element
        replace(transpose, [transposed(x.op.operands[0], permuted(first, order), element)])
