"""Which ops may change places, and the pass that moves them."""

from tflower.dialects import func, tfl
from tflower.dialects.tfl.dialect import REVERSED_TENSORS, type_name
from tflower.dialects.tfl.state import assign_variable, read_variable, var_handle
from tflower.ir import Module, Operation, Region, Value, is_static
from tflower.ir.declarations import mutable_values
from tflower.passes.tfl.memory import Activations, Needs
from tflower.passes.tfl.ordering import best_schedule
from tflower.rewrite import register_pass

_DELEGATED = {
    *(tfl.conv_2d, tfl.depthwise_conv_2d, tfl.fully_connected, tfl.max_pool_2d),
    *(tfl.average_pool_2d, tfl.add, tfl.sub, tfl.mul, tfl.quantize, tfl.dequantize),
}
_NEVER_DELEGATED = {"i1", "i32", "i64"}


@register_pass("tfl-schedule")
def schedule(module: Module) -> None:
    """Reorder ops so that their activations need a smaller arena."""
    ops = module.body.walk()
    mutable = mutable_values(ops)
    for op in ops:  # Inner regions come first, and count for the op that holds them.
        if op.regions and op.definition in (func.func, tfl.if_, tfl.while_):
            for region in op.regions:
                if not _is_prepared_in_order(region, op):
                    _schedule(region, op, mutable)


def _is_prepared_in_order(region: Region, owner: Operation) -> bool:
    """`tfl-separate-outputs` may have put ops first in such a branch, to hide the rest from IF."""
    return owner.definition is tfl.if_ and not all(is_static(x.shape) for x in region.captures())


def _schedule(region: Region, owner: Operation, mutable: set[Value]) -> None:
    memory = Activations(region)
    needs = _needs(memory.ops, mutable)
    order, is_reversed = best_schedule(memory, needs, may_reverse=owner.definition is func.func)
    if is_reversed != memory.is_reversed:
        owner.extra = {**owner.extra, REVERSED_TENSORS: is_reversed}
    if list(order) != sorted(order):
        for place in order:
            memory.ops[place].unlink()
            region.insert(memory.ops[place], before=region.terminator)


def _needs(ops: list[Operation], mutable: set[Value]) -> Needs:
    places = {op: place for place, op in enumerate(ops)}
    needs = []
    in_turn, last_in_turn = _keeping_their_turns(ops), None
    for place, op in enumerate(ops):
        inputs = op.inputs() if op.regions else op.operands
        earlier = {places[value.op] for value in inputs if value.op in places}
        if op in in_turn or not mutable.isdisjoint(inputs):
            if last_in_turn is not None:
                earlier.add(last_in_turn)
            last_in_turn = place
        if place and not earlier and _may_add_a_partition(op, ops[0]):
            earlier.add(0)
        needs.append(sorted(earlier))
    return needs


def _keeping_their_turns(ops: list[Operation]) -> set[Operation | None]:
    """LiteRT takes all control flow and all handles to have effects. XNNPACK may fuse the read or
    write of a variable into the op beside it, so that one is not moved past others either.
    """
    found: set[Operation | None] = set()
    for op in ops:
        if op.definition.is_stateful or op.regions or op.definition is var_handle:
            found.add(op)
        if op.definition is read_variable:
            found.update(op.result.users)
        elif op.definition is assign_variable:
            found.add(op.operands[1].op)
    return found


def _may_add_a_partition(op: Operation, first: Operation) -> bool:
    """By coming before `first`. LiteRT gathers a delegate's ops whatever their order, but begins
    with those that are like the first. Beginning with the delegate's may take one partition more.
    """
    if first.definition in _DELEGATED and type_name(first.result.element) in ("f32", "qi8"):
        return False
    return any(type_name(result.element) not in _NEVER_DELEGATED for result in op.results)
