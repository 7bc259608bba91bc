"""Trying a call on the reference interpreter, to learn where it goes wrong."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tflower.analysis.calls import Call, function_for
from tflower.analysis.evaluation import Evaluator, NoReference, is_compound
from tflower.analysis.judging import is_float
from tflower.analysis.uses import with_owners
from tflower.errors import Error
from tflower.ir import Array, InvalidOp, Module, Operation, Value, dense

_LONGEST_RUN = 200_000
"""In ops, beside those that the module has."""
_MOST_ELEMENTS = 1 << 28
_MOST_SIZES = 32
_WORK_OF_A_STEP = 2000
"""In elements computed."""


class Obstacle(NamedTuple):
    """An op that fails with a `problem` or, without one, gives results that test little."""

    op: Operation
    operands: Sequence[Array]
    problem: str | None
    progress: tuple[int, bool]
    may_be_of_sizes: bool


class _Stop(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle


class Probe(Evaluator):
    def __init__(self, module: Module) -> None:
        super().__init__(module, len(module.body.walk()) + _LONGEST_RUN)
        self.work = self.work_done = 0
        """In all attempts, and in those that got through."""
        self.forgiven: set[Operation] = set()
        self._done: set[Operation] = set()
        self._is_strict = True

    def attempt(self, call: Call, is_strict: bool) -> Obstacle | None:
        """Variables change only if the call gets through."""
        before = dict(self.variables), copy.copy(self.called_once)
        self.steps, self._done, self._is_strict = 0, set(), is_strict
        start = self.work
        self.work += sum(array.size for array in call.inputs)
        try:
            self.call(function_for(self.module, call.key), call.inputs)
        except _Stop as stop:
            self.variables, self.called_once = before
            return stop.obstacle
        except NoReference:
            pass  # Nothing more can be learnt.
        self.work_done += self.work - start
        return None

    def run_op(self, op: Operation) -> None:
        try:
            super().run_op(op)
        except NoReference:
            raise
        except (Error, MemoryError) as problem:
            raise self._stop(op, str(problem) or "it needs too much memory") from None
        results = self._arrays([result for result in op.results if result.users])
        self.work += _WORK_OF_A_STEP + sum(array.size for array in results if op.operands)
        if op.operands and not is_compound(op):
            operands = self._arrays(op.operands)
            largest = max((array.size for array in operands), default=0)
            if any(array.size > largest + _MOST_ELEMENTS for array in results):
                raise self._stop(op, f"{op.location.describe()} needs too much memory")
            if self._is_strict and op not in self.forgiven and _is_odd(op, operands, results):
                raise self._stop(op, None)
        self._done.add(op)

    def compute(self, op: Operation) -> None:
        """Shape rules refuse some constants, such as a negative size, that kernels let pass."""
        infer, given = op.definition.semantics.infer, self._arrays(op.operands)
        if infer and not op.regions and len(given) == len(op.operands):
            pairs = list(zip(op.operands, given, strict=True))
            if any(x.constant is None and _may_be_sizes(array) for x, array in pairs):
                try:
                    infer(*(_known(x, array) for x, array in pairs), **op.attrs)
                except InvalidOp as problem:
                    raise problem.at(op.location) from None
        super().compute(op)

    def _arrays(self, values: Sequence[Value]) -> list[Array]:
        found = (self.values.get(value) for value in values)
        return [array for array in found if isinstance(array, np.ndarray)]

    def _stop(self, op: Operation, problem: str | None) -> _Stop:
        if self.steps > self.most_steps:  # The loop is at fault, not the op that it has come to.
            op = with_owners(op)[-1]
            self._done -= set(op.walk())
        progress = len(self._done), problem is None
        is_empty = not all(array.size for array in self._arrays(op.results))
        operands = self._arrays(op.operands)
        return _Stop(Obstacle(op, operands, problem, progress, bool(problem) or is_empty))


def _may_be_sizes(array: Array) -> bool:
    return array.dtype.kind == "i" and array.size <= _MOST_SIZES


def _known(value: Value, array: Array) -> Value:
    known = Value(value.element, array.shape)
    known.constant = dense(array, value.element) if _may_be_sizes(array) else value.constant
    return known


def _is_odd(op: Operation, operands: Sequence[Array], results: Sequence[Array]) -> bool:
    """Whether it starts what runtimes disagree on, or what leaves nothing to compare."""
    if all(value.constant is not None for value in op.operands):
        return False
    has_range = op.definition.operand_names[-2:] == ["low", "high"]
    if has_range and len(operands) == len(op.operands) and (operands[-2] >= operands[-1]).any():
        return True
    is_fixed = any(0 in (value.shape or ()) for value in op.results)
    if not is_fixed and not all(x.size for x in results) and all(x.size for x in operands):
        return True
    if not all(map(_is_finite, results)):
        return all(map(_is_finite, operands))
    return op.definition.semantics.elementwise and _overflows(operands, results)


def _is_finite(array: Array) -> bool:
    return not is_float(array) or bool(np.isfinite(array).all())


def _overflows(operands: Sequence[Array], results: Sequence[Array]) -> bool:
    """Whether floats are cast to integers that cannot hold them."""
    match operands, results:
        case [floats], [integers] if floats.dtype.kind == "f" and integers.dtype.kind in "iu":
            return bool((np.abs(floats.astype(float) - integers) >= 1).any())
    return False
