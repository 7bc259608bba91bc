"""Turning lists of tensors into plain tensors."""

from tflower.dialects import func, tf
from tflower.ir import Module, OpDef, Operation
from tflower.ir.graph import arithmetic_dialect
from tflower.ir.types import UNTYPED


def lower_lists(module: Module, has_fixed_shapes: bool) -> bool:
    """Returns whether anything changed. Beside an unknown op they stay, since that is refused.

    The copy that does this also finds the ranks of loop values that were declared with none.
    """
    found = False
    token = arithmetic_dialect.set(tf.DIALECT)
    try:
        for function in func.functions(module).values():
            ops = function.walk()
            if not any(is_list_op(op.definition) or _lacks_ranks(op) for op in ops):
                continue
            if not any(result.element is UNTYPED for op in ops for result in op.results):
                from tflower.passes.tf.lists.copying import copy_without_lists

                copy_without_lists(function, has_fixed_shapes)
                found = True
    finally:
        arithmetic_dialect.reset(token)
    return found


def is_list_op(definition: OpDef) -> bool:
    """By name, so that a model without lists need not import their lowerings."""
    return (
        "TensorList" in definition.name and tf.DIALECT.ops.get(definition.short_name) is definition
    )


def _lacks_ranks(op: Operation) -> bool:
    is_loop = op.definition is tf.WhileRegion
    return is_loop and any(x.rank is None and not x.element.is_opaque for x in op.results)
