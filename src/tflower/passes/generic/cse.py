"""Common subexpression elimination."""

from collections.abc import Hashable

from tflower.ir import Effect, Module, Operation, Region
from tflower.rewrite import register_pass


@register_pass("cse")
def eliminate_common_subexpressions(module: Module) -> None:
    for function in module.body:
        for region in function.regions:
            _visit(region, {})


def _visit(region: Region, seen: dict[Hashable, Operation]) -> None:
    added = []
    for op in region:
        for nested in op.regions:
            _visit(nested, seen)
        if op.regions or not op.results or op.definition.semantics.effects & Effect.STATEFUL:
            continue
        key = (op.definition, tuple(op.operands), attribute_key(op), len(op.results))
        earlier = seen.setdefault(key, op)
        if earlier is op:
            added.append(key)
            continue
        for duplicate, original in zip(op.results, earlier.results, strict=True):
            duplicate.replace_uses(original)
        op.erase()
    for key in added:  # Nothing outside the region can see its values.
        del seen[key]


def attribute_key(op: Operation) -> Hashable:
    # By repr for floats, so that 0.0 and -0.0 stay apart.
    return frozenset((k, repr(v) if isinstance(v, float) else v) for k, v in op.attrs.items())
