"""Running a channels-first graph with its channels last, and transposing only at its edges.

Each convolution and pooling op is first put in NHWC between two transposes. The ops between those
form islands, each of which can work in either order. An island, or a part of it, is turned over
if counting shows that it then needs fewer transposes.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from tflower.dialects import tf
from tflower.dialects.tf.layout import CHANNELS_FIRST, CHANNELS_LAST, LayoutSensitiveOp
from tflower.dialects.tf.permutations import Order, inverse, is_identity, permuted
from tflower.dialects.tf.sizes import constant_target
from tflower.ir import Module, OpDef, Operation, Value, dense
from tflower.ir.types import I32
from tflower.passes.tf.data_format import in_format
from tflower.passes.tf.editing import order_of, replace, reporting_at, transposed
from tflower.passes.tf.permuting import Plan, Planner, leading_operand, plan_for
from tflower.passes.tf.shape import dense_layer_after

_LOWEST_RANK = 3
# A transpose that moves only axes of size 1 becomes a reshape, which costs next to nothing.
_COST_OF_MOVING, _COST_OF_RESHAPING = 1000, 1


def use_nhwc(module: Module) -> None:
    ops = module.body.walk()
    layers = [op for op in ops if _needs_nhwc(op)]
    if not layers:
        return
    if channels_first := [
        op for op in layers if op.attrs.get("data_format") in CHANNELS_FIRST.values()
    ]:
        for op in channels_first:
            with reporting_at(op):
                results = in_format(CHANNELS_LAST[len(op.attrs["data_format"])], op)
            assert results
            replace(op, results)
        _merge_transposes(module.body.walk())
        ops = module.body.walk()
    if seeds := [
        value for op in ops if op.definition is tf.Transpose for value in _first_sides(op)
    ]:
        islands = _Islands(ops)
        for seed in seeds:
            islands.turn_over_if_cheaper(seed)


def _needs_nhwc(op: Operation) -> bool:
    definition = op.definition
    if isinstance(definition, LayoutSensitiveOp):
        return not definition.layout.is_pointwise
    return definition in _WITHOUT_FORMAT


_WITHOUT_FORMAT = {tf.ResizeBilinear, tf.ResizeNearestNeighbor, tf.LRN}


@cache
def _to_last(rank: int | None) -> Order:
    """From channels first to channels last. Below rank 3 they are the same."""
    return (0, *range(2, rank), 1) if rank and rank >= _LOWEST_RANK else tuple(range(rank or 0))


def _first_sides(transpose: Operation) -> Iterator[Value]:
    """The operand or result that has its channels first, if the transpose moves just those."""
    order = order_of(transpose)
    if order and len(order) >= _LOWEST_RANK:
        if order == _to_last(len(order)):
            yield transpose.operands[0]
        if inverse(order) == _to_last(len(order)):
            yield transpose.result


class _Islands:
    """Each op and each value is looked at once, as part of the first island that reaches it."""

    def __init__(self, ops: list[Operation]) -> None:
        self.positions = {op: position for position, op in enumerate(ops)}
        self.unseen = set(ops)
        self.seen: set[Value] = set()

    def turn_over_if_cheaper(self, seed: Value) -> None:
        plans = self._grow(seed)
        if not plans:
            return
        ops = sorted(plans, key=self.positions.__getitem__)
        values = list({v: None for op in ops for v in (*_inputs(op, plans), *op.results)})
        after, before = _after_layers(ops, plans), _before_layers(ops)
        # The first of equals wins. Next to a layer that is worth it, as ops can then be fused.
        parts: list[Collection[Operation]] = (
            [plans, after, before, ()] if after or before else [(), plans]
        )
        choices = [{op: plans[op] for op in part} for part in parts]
        wants = {op: _orders_by_operand(op, plans[op]) for op in ops}
        best = min(choices, key=lambda chosen: sum(_cost(v, chosen, wants) for v in values))
        for op in ops:
            if op in best:
                users = list(_users(op))
                best[op].carry_out(op, _moved)
                _merge_transposes(users)

    def _grow(self, seed: Value) -> dict[Operation, Plan]:
        plans: dict[Operation, Plan] = {}
        todo = [seed]
        while todo:
            value = todo.pop()
            if value in self.seen or value.constant is not None or (value.rank or 0) < _LOWEST_RANK:
                continue
            self.seen.add(value)
            for op in (value.op, *value.users):
                if op not in self.unseen or op is None or not op.parent:
                    continue
                with reporting_at(op):
                    plan = _plan(op)
                joined = _channels_last(op, plan) if plan else []
                if plan and value in joined:
                    self.unseen.remove(op)
                    plans[op] = plan
                    todo += joined
        return plans


def _inputs(op: Operation, plans: dict[Operation, Plan]) -> list[Value]:
    return [op.operands[place] for place in plans[op].inputs]


def _channels_last(op: Operation, plan: Plan) -> list[Value]:
    """The operands and results that the plan has with their channels last."""
    pairs = [(op.operands[place], order) for place, order in plan.inputs.items()]
    results = zip(op.results, plan.results, strict=True)
    return [value for value, order in (*pairs, *results) if order == _to_last(value.rank)]


def _after_layers(ops: list[Operation], plans: dict[Operation, Plan]) -> set[Operation]:
    """Those of `ops` that depend, within their island, on what an NHWC layer gives."""
    found: set[Operation] = set()
    for op in ops:
        sources = (x.op for x in _inputs(op, plans))
        if any(s in found or _borders_layer(s, _producers) for s in sources):
            found.add(op)
    return found


def _before_layers(ops: list[Operation]) -> set[Operation]:
    found: set[Operation] = set()
    for op in reversed(ops):
        if any(user in found or _borders_layer(user, _users) for user in _users(op)):
            found.add(op)
    return found


def _producers(op: Operation) -> Iterable[Operation]:
    return filter(None, [op.operands[0].op])


def _users(op: Operation) -> Iterable[Operation]:
    return (user for result in op.results for user in result.users)


def _borders_layer(
    op: Operation | None, beyond: Callable[[Operation], Iterable[Operation]]
) -> bool:
    """Whether it is a transpose with a layer beyond it, or a reshape that makes a 1-D one 2-D."""
    if op is None or op.definition is not tf.Transpose:
        return False
    return any(
        _needs_nhwc(near) or (near.definition is tf.Reshape and any(map(_needs_nhwc, beyond(near))))
        for near in beyond(op)
    )


_Wants = dict[Value, set[Order | None]]


def _orders_by_operand(op: Operation, plan: Plan) -> _Wants:
    wants: _Wants = {}
    for place, value in enumerate(op.operands):
        wants.setdefault(value, set()).add(plan.inputs.get(place))
    return wants


def _cost(value: Value, chosen: dict[Operation, Plan], wants: dict[Operation, _Wants]) -> int:
    """Of the transposes that give each user of `value` the order that it wants."""
    if value.constant is not None or not value.shape:
        return 0
    plain = tuple(range(len(value.shape)))
    if value.op in chosen and value.op:
        made = chosen[value.op].results[value.op.results.index(value)] or plain
    else:
        made = inverse(order_of(value.op) or plain)
    wanted = set()
    for user in value.users:
        if user in chosen:
            wanted |= {order or plain for order in wants[user][value]}
        elif not (made[0] == 0 and dense_layer_after(user)):
            wanted.add(order_of(user) or plain)

    def spread(order: Order) -> list[int]:
        return [axis for axis in order if value.shape and value.shape[axis] != 1]

    can_reshape = constant_target(value.shape) is not None
    return sum(
        _COST_OF_RESHAPING if can_reshape and spread(order) == spread(made) else _COST_OF_MOVING
        for order in wanted - {made}
    )


def _moved(x: Value, order: Order) -> Value:
    """`x` transposed, without a second transpose after a first or a transpose of a constant."""
    if x.constant is not None:
        return tf.DIALECT.make_constant(x.constant.transpose(order))
    if x.op and (first := order_of(x.op)):
        x, order = x.op.operands[0], permuted(first, order)
    return x if is_identity(order) else transposed(x, order)


def _merge_transposes(ops: list[Operation]) -> None:
    for op in ops:
        if op.parent and (order := order_of(op)) and order_of(op.operands[0].op):
            replace(op, [_moved(op.operands[0], order)])


def _plan(op: Operation) -> Plan | None:
    leading = leading_operand(op)
    if leading is None or leading.rank is None or _needs_nhwc(op):
        return None
    return _PLANNERS.get(op.definition, plan_for)(op, _to_last(leading.rank))


def _reshape(op: Operation, order: Order) -> Plan | None:
    """One that keeps the batch and the channels only regroups what lies between them."""
    before, after = op.operands[0].shape, op.result.shape
    if not before or not after or len(after) < 2 or before[:2] != after[:2]:
        return None
    target = constant_target(permuted(after, _to_last(len(after))))
    return None if target is None else Plan({0: order}, [_to_last(len(after))], {1: target})


def _shape(op: Operation, order: Order) -> Plan:
    return Plan({0: order}, [None], lists_axes=True)


def _per_channel(op: Operation, order: Order) -> Plan | None:
    """A bias or a batch norm, of any rank."""
    old = op.attrs["data_format"]
    if not old.startswith("NC") or len(order) < _LOWEST_RANK:
        return None
    results = [order, *[None] * len(op.results[1:])]
    return Plan({0: order}, results, attrs={"data_format": f"N{old[2:]}C"})


def _blocks(op: Operation, order: Order) -> Plan | None:
    """Around a dilated convolution, the channels take part as an axis with blocks of 1."""
    block, borders = (operand.ints() for operand in op.operands[1:])
    if not (block and borders) or len(block) != len(order) - 1 or len(block) == 1:
        return None
    if (block[0], *borders[:2]) != (1, 0, 0):
        return None
    pairs = dense(borders[2:], I32).reshape((len(block) - 1, 2))
    return Plan({0: order}, [order], {1: block[1:], 2: pairs})


_PLANNERS: dict[OpDef, Planner] = {
    **dict.fromkeys(
        (tf.BiasAdd, tf.FusedBatchNorm, tf.FusedBatchNormV2, tf.FusedBatchNormV3), _per_channel
    ),
    **dict.fromkeys((tf.SpaceToBatchND, tf.BatchToSpaceND), _blocks),
    tf.Reshape: _reshape,
    tf.Shape: _shape,
}
