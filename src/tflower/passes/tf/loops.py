"""Carrying less through loops and branches.

TensorFlow gives each loop a counter of its own, and for gradients keeps values of every turn.
"""

from collections.abc import Hashable, Iterable

from tflower.dialects import tf
from tflower.ir import Effect, Operation, Region, Val, Value, clone_region, effects_of
from tflower.ir.graph import fresh_like
from tflower.passes.tf.control_flow import keep_yielding
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


def _needed(loop: Operation) -> set[Operation | int]:
    """The ops of the body, and the places of the loop's values, that bear on anything."""
    condition, body = loop.regions
    places = {argument: place for place, argument in enumerate(body.arguments)}
    todo: list[Operation | int] = [op for op in body if _has_effects(op)]
    todo += [i for i in places.values() if loop.results[i].users or condition.arguments[i].users]
    needed = set(todo)
    while todo:
        user = todo.pop()
        for value in [body.yielded[user]] if isinstance(user, int) else user.inputs():
            source = value.op if value.op and value.op.parent is body else places.get(value)
            if source is not None and source not in needed:
                needed.add(source)
                todo.append(source)
    return needed


def _has_effects(op: Operation) -> bool:
    is_check = not op.results and not op.definition.semantics.is_terminator
    return is_check or bool(effects_of(op) & Effect.WRITES)


def _without(region: Region, places: Iterable[int], stand_ins: dict[Value, Value]) -> Region:
    """A copy that yields only these values."""
    copy = clone_region(region, stand_ins)
    keep_yielding(copy, places)
    return copy


@rules(tf.WhileRegion, opaque=True)
def drop_unused_loop_values(op: Operation, initial: list[Value]) -> Replacement:
    condition, body = op.regions
    needed = _needed(op)
    kept = [place for place in range(len(initial)) if place in needed]
    if len(kept) in (0, len(initial)) or len(condition.yielded) > 1:
        return None
    unused = {
        argument: fresh_like(argument)
        for region in op.regions
        for place, argument in enumerate(region.arguments)
        if place not in needed
    }
    regions = [clone_region(condition, dict(unused)), _without(body, kept, unused)]
    for old, new in list(zip(body, regions[1], strict=True))[:-1]:
        if old not in needed:
            new.erase()
    results = [fresh_like(op.results[place]) for place in kept]
    loop = tf.WhileRegion.build([initial[place] for place in kept], {}, regions, results=results)
    loop.extra = op.extra
    return _by_place(op, kept, results)


def _by_place(op: Operation, places: list[int], results: list[Value]) -> list[Value | None]:
    return list(map(dict(zip(places, results, strict=True)).get, range(len(op.results))))


def _count(first: Value, argument: Value, yielded: Value) -> Hashable:
    """Where a counter starts, and its step."""
    step = yielded.defined_by(tf.AddV2)
    if not step or argument not in step.operands or argument.shape != ():
        return None
    other = step.operands[1 - step.operands.index(argument)]
    if not first.element.is_integer or first.ints() is None or other.ints() is None:
        return None
    return first.element, first.ints(), other.ints()


@rules(tf.WhileRegion)
def share_one_counter(op: Operation, initial: list[Value]) -> Replacement:
    condition, body = op.regions
    counts = list(map(_count, initial, body.arguments, body.yielded))
    firsts = {count: place for place, count in reversed(list(enumerate(counts))) if count}
    twins = [firsts.get(count, place) for place, count in enumerate(counts)]
    kept = sorted(set(twins))
    if len(kept) == len(initial) or len(condition.yielded) > 1:
        return None
    regions = []
    for region, yielded in ((condition, [0]), (body, kept)):
        arguments = {place: fresh_like(region.arguments[place]) for place in kept}
        stand_ins = dict(zip(region.arguments, map(arguments.__getitem__, twins), strict=True))
        regions.append(_without(region, yielded, stand_ins))
        regions[-1].arguments = list(arguments.values())
    loop = tf.WhileRegion.build([initial[place] for place in kept], {}, regions)
    loop.extra = op.extra
    results = _by_place(op, kept, loop.results)
    return [results[place] for place in twins]


@rules(tf.IfRegion, tf.CaseRegion, opaque=True)
def drop_unused_branch_results(op: Operation) -> Replacement:
    kept = [place for place, result in enumerate(op.results) if result.users]
    if len(kept) in (0, len(op.results)):
        return None
    regions = [_without(region, kept, {}) for region in op.regions]
    results = [fresh_like(op.results[place]) for place in kept]
    op.definition.build(op.operands, {}, regions, results=results).extra = op.extra
    return _by_place(op, kept, results)


@rules(tf.LogicalAnd(Val.flag, Val.flag))
def drop_repeated_condition(flag: Value) -> Replacement:
    """Two counters that became one were each compared with the limit."""
    return flag
