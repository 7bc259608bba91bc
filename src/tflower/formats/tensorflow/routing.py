"""Turning the branches and loops of a TF1 graph into ops with regions."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, TypeAlias

from tflower.dialects import tf
from tflower.formats.tensorflow.nesting import Nesting
from tflower.formats.tensorflow.nodes import (
    ENTER_OPS,
    EXIT_OPS,
    MERGE_OPS,
    NEXT_OPS,
    SWITCH_OPS,
    Port,
    control_inputs,
    data_inputs,
)
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.scopes import NEVER, Loop, Scope, output_number, refuse
from tflower.ir import (
    Effect,
    InvalidOp,
    Location,
    OpDef,
    Operation,
    Region,
    TensorType,
    Value,
    dense,
    effects_of,
)
from tflower.ir.types import BOOL, I32, UNTYPED, ElementType

if TYPE_CHECKING:
    from tflower.formats.tensorflow.walk import Walk

Needs: TypeAlias = Iterator[tuple["Walk", str]]
"""Work on one node. It yields each node that must be imported before it can go on."""

_TRIES_WITH_SIZES = 4


def routed_value(walk: Walk, port: Port) -> Value:
    """An output of a routing node that has been imported."""
    node, values = walk.nodes[port.node], walk.routed[port.node]
    number = 0 if node.op in SWITCH_OPS else output_number(port)
    if number >= len(values):
        refuse(node, f"has no output {number} that can be converted")
    return values[number]


def _pass_on(walk: Walk, nesting: Nesting, node: Message) -> Needs:
    """A region uses outer values directly. A loop's body does not compute its condition."""
    port, *selectors = data_inputs(node)
    if selectors and nesting.loop_with_branch(nesting.scope_of(Port(node.name)), 0):
        selectors = []
    if node.op in ENTER_OPS and not node.attr["is_constant"].b:
        refuse(node, "is not constant, so only a loop's Merge can take it")
    yield from walk.needs([port, *selectors], control_inputs(node))
    walk.finish_routing(node.name, [walk.reference_or_value(port)])


def _merge(walk: Walk, nesting: Nesting, node: Message) -> Needs:
    if node.name in nesting.groups:
        yield from _branching(walk, nesting, nesting.groups[node.name])
        return
    ((place, port),) = nesting.choices[node.name]
    yield from walk.needs([port], _controls_within(nesting, node, nesting.scopes[node.name]))
    index = tf.Const.build([], {"value": dense(place, I32)}, location=_location(node))
    walk.finish_routing(node.name, [walk.reference_or_value(port), walk.region.add(index).result])


def _controls_within(nesting: Nesting, merge: Message, scope: Scope) -> list[str]:
    """A `Merge` runs even if a node that it waits for does not."""
    controls = {name: nesting.scopes.get(name, scope) for name in control_inputs(merge)}
    siblings = [s for s in controls.values() if s.selector and not s.holds(scope)]
    if any((s.parent, s.selector) != (scope.parent, scope.selector) for s in siblings):
        refuse(merge, "waits for a node in a branch that it does not end")
    return [name for name, own in controls.items() if own is not NEVER and own not in siblings]


def _branching(walk: Walk, nesting: Nesting, merges: list[Message]) -> Needs:
    first, regions = merges[0], []
    scopes = [nesting.scope_of(port) for _, port in nesting.choices[first.name]]
    assert scopes[0].selector
    is_case = nesting.switches[scopes[0].selector].op == "_SwitchN"
    yield from walk.needs([scopes[0].selector])
    selector = _selector(walk, first, scopes[0].selector, I32 if is_case else BOOL)
    for branch, scope in enumerate(scopes):
        part, results = walk.nested(Region(), scope), []
        for merge in merges:
            place, port = nesting.choices[merge.name][branch]
            yield from part.needs([port], _controls_within(nesting, merge, scope))
            results.append(part.value(port))
            if merge.name in nesting.indexed_merges:
                results.append(tf.Const(value=dense(place, I32)))
        part.region.add(tf.Yield.build(results, location=_location(first)))
        regions.append(part.region)
    if is_case:
        op = _add(walk, first, tf.CaseRegion, [selector], regions)
    else:
        op = _add(walk, first, tf.IfRegion, [selector], regions[::-1])
    outputs = iter(op.results)
    for merge in merges:
        count = 2 if merge.name in nesting.indexed_merges else 1
        walk.finish_routing(merge.name, [next(outputs) for _ in range(count)])


def _selector(walk: Walk, user: Message, port: Port, element: ElementType) -> Value:
    value = walk.value(port)
    if value.element not in (element, UNTYPED) or value.rank:
        refuse(user, f"is decided by a {value.type}, and not by a scalar of {element}")
    return value


def _loop(walk: Walk, nesting: Nesting, exit_node: Message) -> Needs:
    loop = nesting.loops_by_exit[exit_node.name]
    assert loop.condition
    initial, updates = [], []
    for merge in loop.merges:
        update = nesting.back_edge(merge)
        assert update
        if nesting.loop_with_branch(nesting.scope_of(update), 1) is not loop:
            refuse(merge, "gets its next value from outside the body of its loop")
        (enter,) = (walk.nodes[port.node] for port in data_inputs(merge) if port != update)
        yield from walk.needs(data_inputs(enter), control_inputs(enter))
        initial.append(walk.value(data_inputs(enter)[0]))
        updates.append(update)
    if not updates:
        refuse(exit_node, "ends a loop that has no values")
    step = yield from _body(walk, loop, nesting.scope_of(updates[0]), initial, updates)
    test = _part(walk, loop, loop.scope)
    switches = [data_inputs(node)[0].node for node in loop.exits]
    awaited = [name for node in loop.merges + loop.exits for name in control_inputs(node)]
    yield from test.needs([Port(loop.condition.name)], switches + awaited)
    flag = _selector(test, loop.condition, Port(loop.condition.name), BOOL)
    test.region.add(tf.Yield.build([flag], location=_location(loop.condition)))
    _check_effects(nesting, loop, test, step)
    op = _add(walk, loop.condition, tf.WhileRegion, initial, [test.region, step.region])
    final = {merge.name: result for merge, result in zip(loop.merges, op.results, strict=True)}
    for node in loop.exits:
        origin = nesting.origin(data_inputs(node)[0])
        if origin.node in final:
            walk.finish_routing(node.name, [final[origin.node]])
        elif nesting.scope_of(origin).depth < loop.scope.depth:
            walk.finish_routing(node.name, [walk.value(origin)])
        else:
            refuse(node, "must take one of the values of its loop")


def _body(
    walk: Walk, loop: Loop, scope: Scope, initial: list[Value], updates: list[Port]
) -> Generator[tuple[Walk, str], None, Walk]:
    """Suppose that each value keeps its first shape, and try again with what the body keeps."""
    types, tries = [value.type for value in initial], 0
    # Within another loop, this may not be the first try.
    loop.invariants = list(map(TensorType.either, types, loop.invariants or types))
    while True:
        step = _part(walk, loop, scope)
        yield from step.needs(updates)
        results = list(map(step.value, updates))
        kept = list(map(TensorType.either, loop.invariants, (value.type for value in results)))
        if kept == loop.invariants:
            step.region.add(tf.Yield.build(results, location=_location(loop.merges[0])))
            return step
        tries += 1
        loop.invariants = [_loosened(tensor, tries) for tensor in kept]
        for op in step.region:
            op.erase()


def _loosened(tensor: TensorType, tries: int) -> TensorType:
    """A loop that gives up its sizes one by one must not be imported once for each."""
    if tries < _TRIES_WITH_SIZES or tensor.shape is None:
        return tensor
    shape = (None,) * len(tensor.shape) if tries < 2 * _TRIES_WITH_SIZES else None
    return TensorType(tensor.element, shape)


def _part(walk: Walk, loop: Loop, scope: Scope) -> Walk:
    """Each of a loop's regions computes for itself what it needs from before the `Switch`es."""
    part = walk.nested(Region(loop.invariants), loop.scope, scope)
    for merge, argument in zip(loop.merges, part.region.arguments, strict=True):
        part.finish_routing(merge.name, [argument])
    return part


def _check_effects(nesting: Nesting, loop: Loop, test: Walk, step: Walk) -> None:
    for name, op in step.ops.items():
        is_early = op and nesting.scopes[name] is loop.scope
        effects = effects_of(op) if op and is_early else Effect.NONE
        if effects & (Effect.STATEFUL if name in test.ops else Effect.WRITES):
            refuse(step.nodes[name], "has effects, and runs before a loop's body that needs it")


def _add(
    walk: Walk, node: Message, definition: OpDef, operands: list[Value], regions: list[Region]
) -> Operation:
    try:
        return walk.region.add(definition.build(operands, {}, regions, _location(node)))
    except InvalidOp as problem:
        raise problem.at(_location(node)) from None


def _location(node: Message) -> Location:
    return Location(node.name, node.op)


ROUTERS: dict[str, Callable[[Walk, Nesting, Message], Needs]] = {
    **dict.fromkeys((*SWITCH_OPS, *ENTER_OPS, *NEXT_OPS, "LoopCond"), _pass_on),
    **dict.fromkeys(MERGE_OPS, _merge),
    **dict.fromkeys(EXIT_OPS, _loop),
}
