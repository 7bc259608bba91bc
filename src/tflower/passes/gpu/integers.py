"""Integers as floats, on their way from an input to a look-up, a comparison or a cast.

The delegate can only cast integers, and look up a vector of them. Floats hold them exactly up to
2^24. A larger one is no position in a table, and lies beyond any constant that it meets here. So
two computed integers are never added or compared, but in the running sum that numbers the tokens
of a mask, and none is carried to an output.
"""

from collections.abc import Callable

import numpy as np

from tflower.dialects import func, tfl
from tflower.dialects.tfl.elementwise import select
from tflower.ir import Module, OpDef, Operation, Value, dense
from tflower.ir.graph import insert_before
from tflower.ir.types import BOOL, F32, I32, I64
from tflower.passes.gpu.limits import COMPARISONS
from tflower.passes.gpu.moving import MOVES
from tflower.passes.gpu.table import GPU, named_operands, size_problem
from tflower.passes.gpu.tensors import count, is_computed, sizes
from tflower.passes.tfl.rebuilding import rebuild, reshape_to

_LARGEST_CONSTANT = 2**22
_DATA = {"x", "y", "values", "params"}
_CARRIED = (*MOVES, select, tfl.select_v2, tfl.maximum, tfl.minimum, tfl.abs_, tfl.neg, tfl.cumsum)
_WITH_A_CONSTANT = (tfl.add, tfl.sub, *COMPARISONS)


def carry_integers(module: Module) -> None:
    """The integer ops stay, and are dead if nothing else reads them."""
    for function in func.entries(module):
        twins = _Twins()
        for op in list(function.regions[0]):
            if isinstance(op.definition, tfl.BuiltinOp) and not size_problem(op):
                twins.visit(op)


class _Twins:
    """A twin has an integer's values in f32. It joins the function when an op that gives no
    integers reads it.
    """

    def __init__(self) -> None:
        self.twins: dict[Value, Value] = {}
        self.computed: set[Value] = set()
        """The integers whose own op the delegate does not run."""
        self.shifts: dict[Value, float] = {}
        """How far the constants that were added on the way may have moved each integer."""

    def of(self, x: Value) -> Value | None:
        if x.element in (I32, I64) and x.constant is not None:
            values = x.constant.array().astype(np.float32)
            is_small = np.abs(values).max(initial=0) <= _LARGEST_CONSTANT
            return tfl.DIALECT.make_constant(dense(values)) if is_small else None
        if x.element is I32 and x not in self.twins:
            self.twins[x] = tfl.cast(x, element=F32)
        return self.twins.get(x)

    def visit(self, op: Operation) -> None:
        if GPU.accepts(op) and self.computed.isdisjoint(op.operands):
            return
        if op.results and op.result.element in (I32, I64):
            shift = self._shift(op)
            twins = self._in_floats(op) if shift <= _LARGEST_CONSTANT else []
            for result, twin in zip(op.results, twins, strict=False):
                self.twins[result], self.shifts[result] = twin, shift
                self.computed.add(result)
        elif (read := _READERS.get(op.definition)) and (new := read(self, op)):
            insert_before(op, [new])
            op.result.replace_uses(new)

    def _shift(self, op: Operation) -> float:
        """Many steps could bring an integer that was rounded back among the small ones."""
        terms = op.operands if op.definition in (tfl.add, tfl.sub) else []
        added = sum(x.constant.bound() for x in terms if x.constant is not None)
        return added + max((self.shifts.get(x, 0) for x in op.operands), default=0)

    def _in_floats(self, op: Operation) -> list[Value]:
        if op.definition is tfl.cast:
            (x,) = op.operands
            twin = tfl.cast(x, element=F32) if x.element is BOOL else self.of(x)
            return [twin] if twin else []
        is_bounded = op.definition in _WITH_A_CONSTANT and not all(map(is_computed, op.operands))
        if not (is_bounded or op.definition in _CARRIED):
            return []
        operands = [self.of(x) if name in _DATA else x for name, x in named_operands(op)]
        return [] if None in operands else op.definition.build(operands, op.attrs).results

    def compared(self, op: Operation) -> Value | None:
        is_integer = op.operands[0].element in (I32, I64)
        return next(iter(self._in_floats(op)), None) if is_integer else None

    def cast(self, op: Operation) -> Value | None:
        twin = self.of(op.operands[0])
        if twin is None or op.result.element not in (F32, BOOL):
            return None
        return twin if op.result.element is F32 else tfl.cast(twin, element=BOOL)

    def looked_up(self, op: Operation) -> Value | None:
        params, positions = op.operands
        is_ready = positions.rank == 1 and positions.element is I32
        if not is_computed(positions) or (is_ready and positions not in self.computed):
            return None
        twin, rows = self.of(positions), sizes(params)[op.attrs["axis"]]
        if twin is None or op.attrs["batch_dims"] or rows > _LARGEST_CONSTANT:
            return None
        vector = tfl.cast(reshape_to(twin, [count(twin)]), element=I32)
        return reshape_to(rebuild(op, params, vector), sizes(op.result))

    def marked(self, op: Operation) -> Value | None:
        labels, _, on, off = op.operands
        shape, twin = sizes(op.result), self.of(labels)
        axis = op.attrs["axis"] % len(shape)
        if twin is None or shape[axis] > _LARGEST_CONSTANT:
            return None
        classes = np.arange(shape[axis], dtype=np.float32)
        spread = reshape_to(twin, (*shape[:axis], 1, *shape[axis + 1 :]))
        matches = tfl.equal(spread, classes.reshape(-1, *[1] * (len(shape) - axis - 1)))
        return tfl.select_v2.build(
            [matches, on, off], results=[Value(op.result.element, shape)]
        ).result


_READERS: dict[OpDef, Callable[[_Twins, Operation], Value | None]] = {
    **dict.fromkeys(COMPARISONS, _Twins.compared),
    tfl.cast: _Twins.cast,
    tfl.gather: _Twins.looked_up,
    tfl.one_hot: _Twins.marked,
}
