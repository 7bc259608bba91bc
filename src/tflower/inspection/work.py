"""The multiply-accumulates of a whole call, through loops, branches and functions."""

from tflower.dialects import func, tfl
from tflower.dialects.tfl import stablehlo, state
from tflower.errors import quote
from tflower.inspection.figures import Figure, total
from tflower.inspection.products import products_of
from tflower.inspection.turns import turns_of
from tflower.ir import InvalidOp, Operation, Region
from tflower.ir.attributes import symbols_of
from tflower.kernels.control_flow import loop_body
from tflower.naming import kind_of, node_name

_BRANCHES = {"tf.IfRegion", "tf.CaseRegion", "tfl.if", "stablehlo.if", "stablehlo.case"}
_DEEPEST_CALL = 4
_NOTHING = Figure(0)


class Work:
    """`by_op` has each op's own share of a call. An op that may run any number of times is there
    for one run."""

    def __init__(self) -> None:
        self.by_op: dict[Operation, Figure] = {}
        self._of_functions: dict[Operation, Figure] = {}
        self._depth = 0

    def of_region(self, region: Region, runs: int = 1) -> Figure:
        return total([self._of_op(op, runs) for op in region])

    def _of_op(self, op: Operation, runs: int) -> Figure:
        own = total([products_of(op), self._of_callees(op)])
        own = own._replace(value=own.value * runs)
        if not self._depth:
            self.by_op[op] = own
        if not op.regions:
            return own
        if loop_body(op):
            return self._of_loop(op, runs)
        inner = [self.of_region(region, runs) for region in op.regions]
        if op.definition.name not in _BRANCHES:
            return own if set(inner) == {_NOTHING} else Figure(0, own.doubt or _uncounted(op))
        least, most = min(inner).value, max(inner).value
        differs = f"the branches of {_name(op)} take from {least:,} to {most:,}" * (least < most)
        return Figure(least, total(inner).doubt or differs)

    def _of_loop(self, loop: Operation, runs: int) -> Figure:
        condition, body = loop.regions
        if (turns := turns_of(loop)) is not None:
            tests = self.of_region(condition, runs * (turns + 1))
            return total([tests, self.of_region(body, runs * turns)])
        test = self.of_region(condition, runs)
        turn = total([test, self.of_region(body, runs)])
        if turn.doubt or not turn.value:
            return Figure(test.value, turn.doubt)
        doubt = f"the count of the loop {_name(loop)} is not known; each turn adds {turn.value:,}"
        return Figure(test.value, doubt)

    def _of_callees(self, op: Operation) -> Figure:
        """Plain calls have been inlined. What runs only once is no part of a call."""
        is_call = op.definition.dialect is tfl.DIALECT or op.definition.name.endswith(".composite")
        if op.definition is state.call_once or not (is_call or op.definition.semantics.callee):
            return _NOTHING
        callees = [self._of_function(op, name) for name in symbols_of(op)]
        if op.definition is stablehlo.composite or op.definition.name == "stablehlo.composite":
            return total(callees)
        return _NOTHING if set(callees) <= {_NOTHING} else Figure(0, _uncounted(op))

    def _of_function(self, user: Operation, name: str) -> Figure:
        try:
            function = func.lookup(user, name)
        except InvalidOp:
            return Figure(0, _uncounted(user))
        if function.definition is not func.func or self._depth == _DEEPEST_CALL:
            return Figure(0, _uncounted(user))
        if function not in self._of_functions:
            self._of_functions[function] = Figure(0, _uncounted(user))  # If it calls itself.
            self._depth += 1
            self._of_functions[function] = self.of_region(function.regions[0])
            self._depth -= 1
        return self._of_functions[function]


def _name(op: Operation) -> str:
    return quote(node_name(op.location) or kind_of(op))


def _uncounted(op: Operation) -> str:
    return f"the work inside {_name(op)} is not known"
