"""Keeping an axis of size 1 from one op that needs it to the next.

LiteRT has no convolution or pooling in one dimension, so each stands between two reshapes. Most
ops that come between two of them can as well work on the higher rank.
"""

from collections.abc import Iterable

from tflower.dialects import tfl
from tflower.dialects.tf.sizes import constant_target
from tflower.ir import Module, Operand, Operation, Shape, Value
from tflower.ir.declarations import mutable_values
from tflower.ir.graph import insert_before
from tflower.ir.types import F32
from tflower.passes.tfl.positions import works_on_rows
from tflower.passes.tfl.target import LITERT

_RANK = 3
_RESHAPES = (tfl.reshape, tfl.squeeze, tfl.expand_dims)


def keep_unit_axes(module: Module) -> bool:
    """Returns whether anything changed."""
    changed = False
    reshapes = [op for op in module.body.walk() if op.definition in _RESHAPES]
    for axis in (1, 2):
        dropping = [op for op in reshapes if op.parent and _drops(op, axis)]
        if dropping and not mutable_values(ops := module.body.walk()):
            changed |= _Lifting(axis, dropping).run(ops)
    return changed


def _lifted(shape: Shape | None, axis: int) -> Shape | None:
    return shape and (*shape[:axis], 1, *shape[axis:])


def _differ_by(low: Value, high: Value, axis: int) -> bool:
    return low.element is F32 and low.rank == _RANK and _lifted(low.shape, axis) == high.shape


def _drops(op: Operation, axis: int) -> bool:
    """A squeeze says so itself. Its dynamic sizes may have other names than its operand's."""
    low, high = op.result, op.operands[0]
    if op.definition is tfl.squeeze and low.element is F32 and high.rank == _RANK + 1:
        return [dim % high.rank for dim in op.attrs["squeeze_dims"]] == [axis]
    return _differ_by(low, high, axis)


def _data_of(op: Operation) -> list[Value] | None:
    """The operands that would get the axis, if the op can work with it."""
    if len(op.results) != 1 or op.definition.dialect is not tfl.DIALECT or op.regions:
        return None
    if op.definition is tfl.pad:
        data = op.operands[:1] if op.operands[1].ints() else []
    elif op.definition.semantics.elementwise or op.definition is tfl.concatenation:
        data = op.operands
    else:
        data = op.operands[:1] if works_on_rows(op) else []
    fits = all(
        x.element is F32 and (x.rank == _RANK or x.constant is not None) for x in (*data, op.result)
    )
    return data if data and fits and LITERT.accepts(op) else None


def _may_fuse(op: Operation) -> bool:
    """Such as a bias or an activation, which could then join the layer before it."""
    varying = [x for x in op.operands if x.constant is None]
    return op.definition.semantics.elementwise and len(varying) == 1 and varying[0].has_one_use


class _Lifting:
    """Of the ops that follow reshapes which drop the axis, up to those that add it again."""

    def __init__(self, axis: int, dropping: list[Operation]) -> None:
        self.axis = axis
        self.dropping = dropping
        self.high = {op.result: op.operands[0] for op in dropping}

    def run(self, ops: list[Operation]) -> bool:
        between = self._between(ops)
        if not between or self._reshapes_saved(between) < 0:
            return False
        for op, data in between.items():
            self.high[op.result] = result = self._lift(op, [self._with_axis(x) for x in data])
            result.refine(_lifted(op.result.shape, self.axis))
            insert_before(op, [result])
        for op in (*reversed(between), *self.dropping):
            for user in [user for user in op.result.users if self._adds_axis(user)]:
                user.result.replace_uses(self.high[op.result])
                user.erase()
            if op.result.users and op in between:
                low = self._without_axis(self.high[op.result], op.result.shape)
                insert_before(op, [low])
                op.result.replace_uses(low)
            if not op.result.users:
                op.erase()
        return True

    def _adds_axis(self, op: Operation) -> bool:
        return op.definition in _RESHAPES and _differ_by(op.operands[0], op.result, self.axis)

    def _between(self, ops: list[Operation]) -> dict[Operation, list[Value]]:
        reached, onward = set(self.high), {}
        for op in ops:
            if not reached.isdisjoint(op.operands) and (data := _data_of(op)):
                onward[op] = data
                reached.add(op.result)
        for op in reversed(list(onward)):
            leads_on = any(user in onward or self._adds_axis(user) for user in op.result.users)
            if not (leads_on or _may_fuse(op)):
                del onward[op]
        return onward

    def _reshapes_saved(self, between: dict[Operation, list[Value]]) -> int:
        def count_left_low(ops: Iterable[Operation]) -> int:
            return sum(
                not all(user in between or self._adds_axis(user) for user in op.result.users)
                for op in ops
            )

        inside = {*self.high, *(op.result for op in between)}
        entering = {x for data in between.values() for x in data if x.constant is None} - inside
        adding = sum(self._adds_axis(user) for x in inside for user in x.users)
        kept = count_left_low(self.dropping) + count_left_low(between) + len(entering)
        return len(self.dropping) + adding - kept

    def _with_axis(self, x: Value) -> Operand:
        if x.constant is not None:
            shape, place = x.constant.shape, self.axis - _RANK
            is_before = len(shape) <= -place
            return x if is_before else x.constant.reshape((*shape[:place], 1, *shape[place:]))
        if x in self.high:
            return self.high[x]
        target = constant_target(_lifted(x.shape, self.axis))
        return tfl.reshape(x, target) if target else tfl.expand_dims(x, [self.axis])

    def _without_axis(self, x: Value, shape: Shape | None) -> Value:
        target = constant_target(shape)
        low = tfl.reshape(x, target) if target else tfl.squeeze(x, squeeze_dims=(self.axis,))
        low.refine(shape)
        return low

    def _lift(self, op: Operation, data: list[Operand]) -> Value:
        others: list[Operand] = [*op.operands[len(data) :]]
        attrs = {}
        if op.definition is tfl.pad:
            amounts = op.operands[1].ints() or ()
            pairs = list(zip(amounts[::2], amounts[1::2], strict=True))
            others = [[*pairs[: self.axis], (0, 0), *pairs[self.axis :]]]
        elif op.definition is tfl.concatenation:
            along = op.attrs["axis"] % _RANK
            attrs = {"axis": along + (along >= self.axis)}
        elif "keep_dims" in op.attrs:
            others = [[_RANK]]
        return op.rebuild(*data, *others, **attrs)
