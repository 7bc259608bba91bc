"""Moving transposes to the beginning or the end of their block, so that they meet and cancel."""

from tflower.dialects import tf
from tflower.dialects.tf.layout import LayoutSensitiveOp
from tflower.dialects.tf.permutations import Order, inverse
from tflower.ir import Module, Operation, Value
from tflower.passes.tf.editing import (
    drop_if_idle,
    order_of,
    replace,
    reporting_at,
    transposed,
    uncovered,
)
from tflower.passes.tf.permuting import Plan, is_layout_agnostic, leading_operand, plan_for


def move_to_beginning(module: Module) -> None:
    """Past each elementwise op whose result only transposes use, all by one permutation."""
    for op in reversed(module.body.walk()):
        if not op.parent or not is_layout_agnostic(op):
            continue
        users = list(op.result.users)
        orders = {order_of(user) if user.parent is op.parent else None for user in users}
        order = orders.pop() if len(orders) == 1 else None
        plan = plan_for(op, order) if order else None
        if plan and not plan.operands:
            _move_before(op, plan, users)
    _drop_idle_transposes(module)


def _move_before(op: Operation, plan: Plan, users: list[Operation]) -> None:
    element = users[0].operands[1].element
    replace(op, plan.carry_out(op, lambda x, order: transposed(x, order, element)))
    for user in users:
        drop_if_idle(user)


def move_to_end(module: Module, into_ops: bool, keep_formats: bool = False) -> None:
    """Past elementwise ops and, with `into_ops`, past those that must change to let them by."""
    for op in module.body.walk():
        if not op.parent:
            continue
        if op.definition is tf.Transpose:
            drop_if_idle(op)
            continue
        is_fixed = keep_formats and isinstance(op.definition, LayoutSensitiveOp)
        if is_layout_agnostic(op) or (into_ops and not is_fixed):
            with reporting_at(op):
                _move_after(op)


def _move_after(op: Operation) -> None:
    leading = leading_operand(op)
    order = leading and order_of(leading.op)
    plan = plan_for(op, inverse(order)) if order else None
    if not (leading and leading.op and plan) or (plan.operands and is_layout_agnostic(op)):
        return
    inputs = [(op.operands[place], wanted) for place, wanted in plan.inputs.items()]
    if all(x.op and x.op.parent is op.parent and uncovered(x, wanted) for x, wanted in inputs):
        replace(op, plan.carry_out(op, _source, leading.op.operands[1].element))


def _source(x: Value, _: Order) -> Value:
    assert x.op
    return x.op.operands[0]


def _drop_idle_transposes(module: Module) -> None:
    for op in module.body.walk():
        if op.parent and op.definition is tf.Transpose:
            drop_if_idle(op)
