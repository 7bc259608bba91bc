"""The reference interpreter, for graphs that it can compute only in part."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from tflower.analysis.calls import Call, Results, Runner, function_for
from tflower.errors import Error, quote
from tflower.interpreter import Interpreter
from tflower.ir import Module, Operation

REFERENCE = "the reference interpreter"


class NoReference(Error):
    """A value is needed that the reference interpreter cannot compute."""


class Unknown:
    """In place of a result of `op`. It does no harm unless an output or a condition needs it."""

    def __init__(self, op: Operation) -> None:
        self.op = op

    def refuse(self) -> NoReturn:
        what = quote(self.op.location.op_type or self.op.definition.name)[1:-1]
        is_quantized = _has_reference(self.op)
        raise NoReference(
            f"{REFERENCE} cannot compute {'quantized tensors' if is_quantized else what}"
        )

    def __getattr__(self, _: str) -> NoReturn:
        self.refuse()


class Evaluator(Interpreter):
    """After `most_steps` ops, it takes a loop for endless."""

    def __init__(self, module: Module, most_steps: float = np.inf) -> None:
        super().__init__(module)
        self.steps = 0
        self.most_steps = most_steps
        self._unknown_state: Unknown | None = None

    def run(self, calls: Sequence[Call]) -> Results:
        results = [self.call(function_for(self.module, c.key), c.inputs) for c in calls]
        for output in (output for outputs in results for output in outputs):
            if isinstance(output, Unknown):
                output.refuse()
        return [list(map(np.asarray, outputs)) for outputs in results]

    def run_op(self, op: Operation) -> None:
        self.steps += 1
        if self.steps > self.most_steps:
            raise op.location.error("its loop does not end")
        if (unknown := self._unknown_for(op)) is not None:
            self.values.update(dict.fromkeys(op.results, unknown))
        else:
            self.compute(op)

    def can_compute(self, op: Operation) -> bool:
        is_opaque = any(value.element.is_opaque for value in (*op.operands, *op.results))
        return bool(_has_reference(op)) and not is_opaque

    def compute(self, op: Operation) -> None:
        super().run_op(op)

    def _unknown_for(self, op: Operation) -> Unknown | None:
        if is_compound(op) and _has_reference(op):
            return None
        operands = (self.values[operand] for operand in op.operands)
        unknown = next((x for x in operands if isinstance(x, Unknown)), None)
        if unknown is None and not self.can_compute(op):
            unknown = Unknown(op)
        if op.definition.is_stateful and op.definition.semantics.interpret:
            if self._unknown_state is not None:
                return self._unknown_state
            if not op.results:  # A write is lost.
                self._unknown_state = unknown
        return unknown


def on_reference(module: Module) -> Runner:
    return Runner(REFERENCE, lambda calls: Evaluator(module).run(calls))


def is_compound(op: Operation) -> bool:
    """Whether other ops do its work."""
    return bool(op.regions) or (op.definition.may_name_functions and op.definition.is_stateful)


def _has_reference(op: Operation) -> Any:
    return op.definition.semantics.kernel or op.definition.semantics.interpret
