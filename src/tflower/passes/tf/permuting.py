"""How each op does its work on inputs whose axes are in another order."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from tflower.dialects import tf
from tflower.dialects.tf.layout import BETWEEN, LayoutSensitiveOp, attributes_in
from tflower.dialects.tf.permutations import Order, inverse, is_identity, permuted
from tflower.ir import OpDef, Operand, Operation, Value, dense
from tflower.ir.types import I32, ElementType
from tflower.kernels.slicing import MASKS, slice_steps
from tflower.passes.tf.data_format import vector_in
from tflower.passes.tf.editing import permuted_twin, replace, transposed


class Plan(NamedTuple):
    """A like op on transposed inputs. `operands` and `attrs` are those that it needs changed."""

    inputs: Mapping[int, Order]
    """How to transpose the operands at these places."""
    results: Sequence[Order | None]
    """How each result then comes out transposed, if it does."""
    operands: Mapping[int, Operand] = {}
    attrs: Mapping[str, Any] = {}
    lists_axes: bool = False
    """The result has an entry for each axis of the first operand."""

    def carry_out(
        self, op: Operation, transpose: Callable[[Value, Order], Value], perm: ElementType = I32
    ) -> Operation:
        """Replace `op` by the like op, which is returned, and transposes by `perm` tensors."""
        inputs = {(op.operands[place], order): None for place, order in self.inputs.items()}
        moved = {(value, order): transpose(value, order) for value, order in inputs}
        operands = [
            moved[value, self.inputs[i]] if i in self.inputs else self.operands.get(i, value)
            for i, value in enumerate(op.operands)
        ]
        twin = permuted_twin(op, operands, {**op.attrs, **self.attrs}, self.results)
        values = [
            transposed(result, inverse(order), perm) if order and not is_identity(order) else result
            for result, order in zip(twin.results, self.results, strict=True)
        ]
        if self.lists_axes:
            values = [tf.GatherV2(twin.result, inverse(self.inputs[0]), 0)]
        replace(op, values)
        return twin


Planner: TypeAlias = Callable[[Operation, Order], Plan | None]

_BY_ELEMENT = {
    tf.AddN,
    tf.Identity,
    tf.Snapshot,
    tf.StopGradient,
    tf.PreventGradient,
    tf.FakeQuantWithMinMaxArgs,
    tf.FakeQuantWithMinMaxVars,
}


def is_layout_agnostic(op: Operation) -> bool:
    definition = op.definition
    is_tf = definition.dialect is tf.DIALECT
    return is_tf and (definition.semantics.elementwise or definition in _BY_ELEMENT)


def leading_operand(op: Operation) -> Value | None:
    """The one whose axes a plan's order refers to."""
    if is_layout_agnostic(op):
        return max(op.operands, key=lambda value: value.rank or 0)
    if op.definition is tf.Split:
        return op.operands[1]
    return op.operands[0] if op.operands else None


def plan_for(op: Operation, order: Order) -> Plan | None:
    """None if the op cannot work on its leading operand transposed by `order`."""
    if is_layout_agnostic(op):
        return _elementwise(op, order)
    if isinstance(op.definition, LayoutSensitiveOp):
        return _other_format(op, order) if op.definition.layout.folds(op) else None
    planner = _PLANNERS.get(op.definition)
    return planner(op, order) if planner else None


def _elementwise(op: Operation, order: Order) -> Plan | None:
    """An operand of lower rank must be a constant, or vary along one axis only."""
    rank, inputs, others = len(order), {}, {}
    for place, value in enumerate(op.operands):
        if value.rank == rank or (value.rank is None and len(op.operands) == 1):
            inputs[place] = order
        elif value.rank != 0:
            if (lined_up := _lined_up(value, order)) is None:
                return None
            others[place] = lined_up
    may_be_scalar = op.attrs.get("incompatible_shape_error") is False
    return Plan(inputs, [order], others) if inputs and not may_be_scalar else None


def _lined_up(value: Value, order: Order) -> Operand:
    if value.shape is None or len(value.shape) > len(order):
        return None
    ones = (1,) * (len(order) - len(value.shape))
    if value.constant is not None:
        return value.constant.reshape(ones + value.constant.shape).transpose(order)
    target = [1 if size == 1 else -1 for size in permuted(ones + value.shape, order)]
    return tf.Reshape(value, target) if target.count(-1) <= 1 else None


def _other_format(op: Operation, order: Order) -> Plan | None:
    definition = op.definition
    assert isinstance(definition, LayoutSensitiveOp)
    old, layout = op.attrs["data_format"], definition.layout
    new = next((b for (a, b), between in BETWEEN.items() if (a, between) == (old, order)), None)
    if new is None:
        return None
    return Plan(
        dict.fromkeys(definition.places(layout.images), order),
        [order if place in layout.results else None for place in range(len(op.results))],
        {i: vector_in(new, op, op.operands[i]) for i in definition.places(layout.vectors)},
        attributes_in(new, op),
    )


def _without(order: Order, gone: Collection[int]) -> Order:
    """The order of the axes that are left, numbered anew."""
    kept = [axis for axis in order if axis not in gone]
    return tuple(map(sorted(kept).index, kept))


def _axes(operand: Value, order: Order) -> list[int] | None:
    given, rank = operand.ints(), len(order)
    if given is None or not all(-rank <= axis < rank for axis in given):
        return None
    return [axis % rank for axis in given]


def _like(operand: Value, entries: Sequence[int]) -> Operand:
    assert operand.shape is not None
    return dense(entries, operand.element).reshape([n for n in operand.shape if isinstance(n, int)])


def _along_axes(place: int, inputs: slice, drops: Callable[[Operation], bool]) -> Planner:
    """For an op whose operand at `place` names axes, which its results lack if it `drops` them."""

    def plan(op: Operation, order: Order) -> Plan | None:
        places = range(len(op.operands))
        axes = _axes(op.operands[place], order)
        if axes is None:
            return None
        renamed = _like(op.operands[place], sorted(map(order.index, axes)))
        result = _without(order, axes) if drops(op) else order
        moved = dict.fromkeys(places[inputs], order)
        return Plan(moved, [result] * len(op.results), {places[place]: renamed})

    return plan


def _per_axis(*places: int, group: int = 1) -> Planner:
    """For an op whose operands at `places` have `group` entries for each axis."""

    def plan(op: Operation, order: Order) -> Plan | None:
        changed = {}
        for place in places:
            entries = op.operands[place].ints()
            if entries is None or len(entries) != group * len(order):
                return None
            changed[place] = _like(op.operands[place], permuted(entries, order, group))
        return Plan({0: order}, [order], changed)

    return plan


def _gather(op: Operation, order: Order) -> Plan | None:
    positions = op.operands[1]
    if op.attrs["batch_dims"] or positions.rank not in (0, 1):
        return None
    return _along_axes(2, _FIRST, lambda _: positions.rank == 0)(op, order)


def _strided_slice(op: Operation, order: Order) -> Plan | None:
    bounds = [known for operand in op.operands[1:] if (known := operand.ints()) is not None]
    if len(bounds) < len(op.operands[1:]):
        return None
    steps = slice_steps(len(order), len(bounds[0]), **op.attrs)
    if any(step.new_axis for step in steps):
        return None
    moved = permuted(steps, order)
    operands = {
        place: dense(
            [whole if step.position is None else given[step.position] for step in moved],
            op.operands[place].element,
        )
        for place, (given, whole) in enumerate(zip(bounds, (0, 0, 1), strict=True), 1)
    }
    masks = MASKS | {
        "begin_mask": sum(step.from_start << axis for axis, step in enumerate(moved)),
        "end_mask": sum(step.to_end << axis for axis, step in enumerate(moved)),
        "shrink_axis_mask": sum(step.shrink << axis for axis, step in enumerate(moved)),
    }
    gone = [axis for axis, step in enumerate(steps) if step.shrink]
    return Plan({0: order}, [_without(order, gone)], operands, masks)


_FIRST = slice(1)
_PLANNERS: dict[OpDef, Planner] = {
    **dict.fromkeys(tf.REDUCTIONS, _along_axes(1, _FIRST, lambda op: not op.attrs["keep_dims"])),
    **dict.fromkeys((tf.ArgMax, tf.ArgMin), _along_axes(1, _FIRST, lambda _: True)),
    **dict.fromkeys((tf.Cumsum, tf.ReverseV2), _along_axes(1, _FIRST, lambda _: False)),
    **dict.fromkeys((tf.Pad, tf.PadV2, tf.MirrorPad), _per_axis(1, group=2)),
    tf.ConcatV2: _along_axes(-1, slice(-1), lambda _: False),
    tf.Split: _along_axes(0, slice(1, 2), lambda _: False),
    tf.SplitV: _along_axes(2, _FIRST, lambda _: False),
    tf.GatherV2: _gather,
    tf.Slice: _per_axis(1, 2),
    tf.StridedSlice: _strided_slice,
    tf.Tile: _per_axis(1),
}
