"""Simplifying loops."""

from collections.abc import Mapping, Sequence

from tflower.dialects import tfl
from tflower.ir import Operation, Region, Value, clone_region
from tflower.ir.graph import fresh_like
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)


def copy_region(region: Region, arguments: list[Value], bindings: Mapping[Value, Value]) -> Region:
    """`bindings` gives a value for each of the old arguments that is used."""
    unused = {argument: argument for argument in region.arguments}
    copy = clone_region(region, {**unused, **bindings})
    copy.arguments = arguments
    return copy


def loop_like(
    old: Operation, initial: Sequence[Value], regions: Sequence[Region], results: Sequence[Value]
) -> Operation:
    loop = tfl.while_.build(initial, {}, regions, old.location, list(map(fresh_like, results)))
    loop.extra = old.extra
    return loop


@canonical(tfl.while_, opaque=True)
def carry_only_what_changes(op: Operation, initial: list[Value]) -> Replacement:
    """Use from outside what the body yields unchanged, and drop what nothing uses."""
    condition, body = op.regions
    places = range(len(initial))
    # A loop copies bytes, so a region may read a quantized value at another scale than it had.
    fixed = {
        i
        for i in places
        if body.yielded[i] is body.arguments[i]
        and initial[i].element is body.arguments[i].element is condition.arguments[i].element
    }
    forwarded = {i for i in fixed if initial[i].written_type == op.results[i].written_type}
    kept = [
        i
        for i in places
        if (op.results[i].users and i not in forwarded)
        or (i not in fixed and (condition.arguments[i].users or body.arguments[i].users))
    ]
    if not fixed and len(kept) == len(initial):
        return None
    regions = []
    for region in op.regions:
        bindings = {region.arguments[i]: fresh_like(region.arguments[i]) for i in kept}
        arguments = list(bindings.values())
        bindings |= {region.arguments[i]: initial[i] for i in fixed}
        regions.append(copy_region(region, arguments, bindings))
    regions[1].terminator.set_operands([regions[1].yielded[i] for i in kept])
    loop = loop_like(op, [initial[i] for i in kept], regions, [op.results[i] for i in kept])
    if not kept:  # No result would bring the loop in, and it may have effects.
        holder = Region()
        holder.insert(loop)
        holder.insert(tfl.yield_.build(initial))
        return holder
    results = {i: initial[i] for i in forwarded} | dict(zip(kept, loop.results, strict=True))
    return [results.get(i) for i in places]
