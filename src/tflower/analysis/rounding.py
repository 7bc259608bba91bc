"""How far rounding can move each output: found by running the model with noise in its last bits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from tflower.analysis.calls import Call, Results, Runner
from tflower.analysis.evaluation import Evaluator, is_compound
from tflower.errors import Error
from tflower.ir import Array, ElementType, Module, Operation, Value

RUNS = 12
"""They come in pairs with opposite noise, so that a close decision is pushed both ways."""
_NOISE = {"float32": 2**-18, "float64": 2**-47, "float16": 2**-9, "bfloat16": 2**-6}
"""32 units of rounding in the wide types, to cover long sums and approximations; else 2."""
_NOISE |= {"complex64": _NOISE["float32"], "complex128": _NOISE["float64"]}
_WITNESSES = 8
_LARGEST_WHOLE = 1 << 20


Runs = tuple[Results, Callable[[int], Results]]
"""The results of some calls, and a function that gives those of a noisy run by its number."""


class Spread:
    """Makes each run when it is first needed."""

    def __init__(self, make: Callable[[], Runs]) -> None:
        self._make = cache(make)
        self._noisy: list[Results | None] = []

    def variants(self, call: int, place: int) -> Iterator[tuple[Array, Array]]:
        """One output without noise, and with."""
        clean, run_noisily = self._make()
        for number in range(RUNS):
            if number == len(self._noisy):
                try:
                    self._noisy.append(run_noisily(number))
                except Error:  # The noise has upset an index or an assertion.
                    self._noisy.append(None)
            if results := self._noisy[number]:
                yield clean[call][place], results[call][place]


def runs_with_noisy_ops(
    module: Module, calls: Sequence[Call], halves: Iterable[ElementType] = ()
) -> Runs:
    """With noise at every op that rounds, and no less than in any of the types `halves`.

    Raises NoReference if the module cannot be run.
    """
    least = max((_NOISE[element.numpy_name] for element in halves), default=0)
    evaluator = Evaluator(module)
    clean = evaluator.run(calls)
    rounding: set[Operation] = set()
    steps = steps_allowed(evaluator.steps)
    return clean, lambda number: _Noisy(module, steps, _Noise(number, least), rounding).run(calls)


def runs_with_noisy_inputs(runner: Runner, calls: Sequence[Call]) -> Runs:
    """For a model that only its runtime can run."""

    def run_noisily(number: int) -> Results:
        noise = _Noise(number)
        return runner.run([c._replace(inputs=list(map(noise.added, c.inputs))) for c in calls])

    return runner.run(calls), run_noisily


def steps_allowed(usual: int) -> int:
    """For a variant of a model that takes the `usual` number of steps."""
    return 100 * usual + 100_000


class _Noise:
    def __init__(self, number: int, least: float = 0) -> None:
        self._least = least
        self._random = np.random.default_rng(number // 2)
        self._sign = -1 if number % 2 else 1

    def added(self, array: Any) -> Any:
        if not _is_inexact(array):
            return array
        size = self._sign * max(_NOISE[array.dtype.name], self._least)
        noise = size * (2 * self._random.random(array.shape, np.float32) - 1)
        with np.errstate(all="ignore"):
            noisy = (array + array * noise).astype(array.dtype)
        if self._sign < 0 and array.dtype.name in ("float32", "float64"):
            # Some kernels flush subnormal numbers.
            noisy = np.where(np.abs(noisy) < np.finfo(array.dtype).tiny, 0, noisy).astype(
                array.dtype
            )
        return np.where(np.isfinite(noisy), noisy, array)


class _Noisy(Evaluator):
    """Noise on an op's operands shows where its terms cancel. Ops that are exact get none."""

    def __init__(self, module: Module, steps: int, noise: _Noise, rounding: set[Operation]) -> None:
        super().__init__(module, steps)
        self._noise = noise
        self._rounding = rounding

    def compute(self, op: Operation) -> None:
        if op not in self._rounding:
            super().compute(op)
            if is_compound(op) or not op.definition.semantics.kernel or not self._has_rounded(op):
                return
            self._rounding.add(op)
        clean = {x: self.values[x] for x in op.operands if x.constant is None}
        self._add_noise(list(clean))
        super().compute(op)
        self.values.update(clean)
        self._add_noise(op.results)

    def _add_noise(self, values: Sequence[Value]) -> None:
        self.values.update({value: self._noise.added(self.values[value]) for value in values})

    def _has_rounded(self, op: Operation) -> bool:
        """Whether it has given floats that are neither whole nor copies of its operands."""
        sources = list(filter(_is_inexact, (self.values[x] for x in op.operands)))
        for result in filter(_is_inexact, (self.values[x] for x in op.results if op.operands)):
            if result.itemsize < 4:  # There are so few of these that any may pass for a copy.
                return True
            sizes = np.abs(result[np.isfinite(result)])
            sizes = sizes[(sizes != np.floor(sizes)) | (sizes > _LARGEST_WHOLE)]
            witnesses = sizes[:: max(sizes.size // _WITNESSES, 1)]
            found = [np.isin(witnesses, x) | np.isin(-witnesses, x) for x in sources]
            if witnesses.size and not np.any(found, axis=0).all():
                return True
        return False


def _is_inexact(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.name in _NOISE
