"""Common subexpression elimination."""

from collections.abc import Hashable

from tflower.ir import Module, Operation, Region, UndeclaredOp, Value
from tflower.ir.attributes import identity_of
from tflower.ir.declarations import mutable_values
from tflower.ir.moving import UseMover
from tflower.rewrite import register_pass


@register_pass("cse")
def eliminate_common_subexpressions(module: Module) -> None:
    """Merge ops that compute the same from the same operands."""
    mutables, mover = mutable_values(module.body.walk()), UseMover()
    for function in module.body:
        for region in function.regions:
            _visit(region, {}, mutables, mover)


def _visit(
    region: Region, seen: dict[Hashable, Operation], mutables: set[Value], mover: UseMover
) -> None:
    added = []
    for op in region:
        for nested in op.regions:
            # The regions of an unknown op may be closed to values from outside.
            visible = {} if isinstance(op.definition, UndeclaredOp) else seen
            _visit(nested, visible, mutables, mover)
        if op.regions or not op.results or op.definition.is_stateful:
            continue
        if isinstance(op.definition, UndeclaredOp):
            continue  # Two constants whose values are elided look alike.
        if mutables and not mutables.isdisjoint(op.operands):
            continue
        # The operands do not tell the scale of a quantized result.
        results = tuple([result.declared or result.element for result in op.results])
        key = (op.definition, tuple(op.operands), attribute_key(op), results)
        earlier = seen.setdefault(key, op)
        if earlier is op:
            added.append(key)
            continue
        for duplicate, original in zip(op.results, earlier.results, strict=True):
            mover.move(duplicate, original)
        op.erase()
    for key in added:  # Nothing outside the region can see its values.
        del seen[key]


def attribute_key(op: Operation) -> Hashable:
    return identity_of(op.attrs), identity_of(op.extra) if op.extra else None
