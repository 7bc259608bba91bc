"""Moving transposes to the beginning or the end of their block, so that they meet and cancel."""

from tflower.dialects import tf
from tflower.dialects.tf.layout import LayoutSensitiveOp
from tflower.dialects.tf.permutations import inverse
from tflower.ir import Module, Operation
from tflower.passes.tf.editing import (
    drop_if_idle,
    order_of,
    reporting_at,
    transposed,
    uncovered,
)
from tflower.passes.tf.permuting import is_layout_agnostic, leading_operand, plan_for


def move_to_beginning(module: Module) -> None:
    """Past each elementwise op whose result only transposes use, all by one permutation."""
    for op in module.body.walk():
        if op.parent and op.definition is tf.Transpose:
            drop_if_idle(op)
    todo = list(filter(is_layout_agnostic, module.body.walk()))
    while todo:
        if moved_past := _move_before(todo.pop()):
            todo.append(moved_past)


def _move_before(op: Operation) -> Operation | None:
    users = list(op.result.users)
    orders = {order_of(user) if user.parent is op.parent else None for user in users}
    order = orders.pop() if len(orders) == 1 else None
    plan = plan_for(op, order) if order else None
    if plan is None or plan.operands:
        return None
    perm = users[0].operands[1].element
    twin = plan.carry_out(op, lambda x, by: uncovered(x, by, op) or transposed(x, by, perm))
    for transpose in (*users, *(operand.op for operand in twin.operands)):
        if transpose and transpose.parent and transpose.definition is tf.Transpose:
            drop_if_idle(transpose)
    return twin


def move_to_end(module: Module, into_ops: bool, keep_formats: bool = False) -> None:
    """Past elementwise ops and, with `into_ops`, past those that must change to let them by."""
    todo = module.body.walk()[::-1]
    while todo:
        op = todo.pop()
        is_fixed = keep_formats and isinstance(op.definition, LayoutSensitiveOp)
        if op.parent and op.definition is tf.Transpose:
            drop_if_idle(op)
        elif op.parent and (is_layout_agnostic(op) or (into_ops and not is_fixed)):
            with reporting_at(op):
                if moved_past := _move_after(op):
                    todo.append(moved_past)


def _move_after(op: Operation) -> Operation | None:
    leading = leading_operand(op)
    transpose = leading.op if leading else None
    order = order_of(transpose)
    plan = plan_for(op, inverse(order)) if order else None
    if not (transpose and plan) or (plan.operands and is_layout_agnostic(op)):
        return None
    if not all(uncovered(op.operands[place], by, op) for place, by in plan.inputs.items()):
        return None
    return plan.carry_out(
        op, lambda x, by: uncovered(x, by, op) or x, transpose.operands[1].element
    )
