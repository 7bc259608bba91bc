"""Comparing two forms of a module node by node, for a pass that makes no single rewrites."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tflower.analysis.calls import Call
from tflower.analysis.evaluation import Evaluator, is_compound
from tflower.analysis.judging import is_plainly_close
from tflower.errors import Error
from tflower.ir import Array, Location, Module, Operation


def first_changed_node(
    before: Module, after: Module, calls: Sequence[Call], most_steps: float
) -> Location | None:
    """A node may have become several ops. One of them should give what its last op gave."""
    old, new = (_Tracer(module, most_steps).trace(calls) for module in (before, after))
    for name, (location, arrays) in new.items():
        if name in old:
            wanted = old[name][1][-1]
            alike = [x for x in arrays if (x.size, x.dtype) == (wanted.size, wanted.dtype)]
            if alike and not any(_holds_same(wanted, array) for array in alike):
                return location
    return None


def _holds_same(a: Array, b: Array) -> bool:
    """In whatever layout."""
    if a.shape != b.shape:
        a, b = np.sort(a, axis=None), np.sort(b, axis=None)
    return is_plainly_close(a, b)


class _Tracer(Evaluator):
    """Keeps what each op gives the first time that it runs in the last call."""

    def trace(self, calls: Sequence[Call]) -> dict[str, tuple[Location, list[Array]]]:
        self._first: dict[Operation, Array] = {}
        with suppress(Error):
            for call in calls:
                self._first = {}
                self.run([call])
        nodes: dict[str, tuple[Location, list[Array]]] = {}
        for op, array in self._first.items():
            nodes.setdefault(op.location.name, (op.location, []))[1].append(array)
        return nodes

    def compute(self, op: Operation) -> None:
        super().compute(op)
        if op.operands and op.results and op.result.element.is_number and not is_compound(op):
            self._first.setdefault(op, np.asarray(self.values[op.result]))
