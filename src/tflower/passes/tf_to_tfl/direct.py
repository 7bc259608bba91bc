"""Lowering a `tf` op to the `tfl` op that means the same."""

from collections.abc import Mapping
from typing import Any

from tflower.dialects import tf, tfl
from tflower.ir import ElementType, OpDef, Operand, Operation, Value
from tflower.rewrite import Replacement, RuleSet


def _is_from_the_run(operand: Operand, element: ElementType) -> bool:
    return isinstance(operand, Value) and operand.constant is None and operand.element is element


def build_builtin(target: tfl.BuiltinOp, *operands: Operand, **attrs: Any) -> Operation:
    """`target` on these operands, with sizes and axes cast to a type that its kernel takes."""
    given = [operands[index] for index in target.index_types]
    # A constant is cast for nothing, and then suits XNNPACK.
    if target.uncast and all(_is_from_the_run(x, target.uncast) for x in given):
        op = target.build(list(operands), attrs)
        if not target.objection(op):
            return op
    cast = list(operands)
    for index, allowed in target.index_types.items():
        operand = cast[index]
        if isinstance(operand, Value) and operand.element not in allowed:
            cast[index] = tf.Cast(operand, DstT=allowed[-1])
    return target.build(cast, attrs)


def lower_directly(
    rules: RuleSet, pairs: Mapping[OpDef, tfl.BuiltinOp], renamed: Mapping[str, str] | None = None
) -> None:
    """Add a rule for each pair. An attribute carries over if the target has it, maybe `renamed`."""
    names = renamed or {}

    def lower(op: Operation) -> Replacement:
        target = pairs[op.definition]
        attrs = {names.get(name, name): value for name, value in op.attrs.items()}
        kept = {name: value for name, value in attrs.items() if name in target.attribute_types}
        return build_builtin(target, *op.operands, **kept).results

    for source in pairs:
        rules(source, name=f"lower[{source.name}]")(lower)
