"""Scoring quantized models on held-out samples, steadily even where those are few.

The probabilities of a clear case hardly move, so one doubtful sample would decide, or none at all.
So they are judged at a higher temperature, and on mixtures with other samples too.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects import func, tfl
from tflower.dialects.tfl.schemes import Range
from tflower.ir import Array, Module, Operation, Value
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.saturation import Saturation
from tflower.quantization.bench import Bench, Outputs
from tflower.quantization.calibration import Calibration
from tflower.quantization.distances import Errors, errors_of, overall
from tflower.quantization.fitting import Fit
from tflower.quantization.samples import Call

_HANDING_ON = (tfl.quantize, tfl.dequantize, tfl.reshape)
_TEMPERATURE = 4
_MOST_MIXTURES_EACH = 12


class Score(NamedTuple):
    """`errors` are those of the outputs as they are, on the real samples."""

    demerit: float
    errors: Errors


class _Logits(NamedTuple):
    """Those of one output. `beta` is None for a sigmoid. Beyond `limits` they may be clipped."""

    place: int
    beta: float | None
    limits: Range

    def softened(self, logits: Array) -> Array:
        cooled = np.clip(logits, *self.limits) * (self.beta or 1) / _TEMPERATURE
        if self.beta is None:
            return np.asarray(np.tanh(cooled / 2) + 1)
        with np.errstate(all="ignore"):
            odds = np.exp(cooled - cooled.max(-1, keepdims=True, initial=-np.inf))
            return np.asarray(odds / odds.sum(-1, keepdims=True))


class Judge:
    def __init__(self, fit: Fit, calibration: Calibration, bench: Bench, bits: int) -> None:
        held_out = calibration.held_out
        saturation = Saturation(fit.graph, fit, bits)
        self._logits = [
            [
                _Logits(place, op.attrs.get("beta"), saturation.of(op.operands[0]))
                for place, output in enumerate(entry.regions[0].yielded)
                if (op := _squashing(output))
            ]
            for entry in func.entries(fit.graph.module)
        ]
        self._real = len(held_out)
        doubtful = [call for call in held_out if self._logits[call.callee]]
        room = calibration.samples_per_trial - len(held_out)
        self._calls = [*held_out, *_mixtures(doubtful, calibration.kept, room)]
        self._bench = bench
        floats = bench.run(self._with_logits(fit.graph.module), self._calls, "the model")
        self._softened, self._expected = self._parted(floats)

    def scores(self, modules: Iterable[Module]) -> Iterator[Score]:
        tapped = map(self._with_logits, modules)
        for results in self._bench.run_each(tapped, self._calls, "the quantized model"):
            softened, got = self._parted(results)
            demerit = overall(errors_of(self._calls, self._softened, softened))
            yield Score(demerit, errors_of(self._calls[: self._real], self._expected, got))

    def _with_logits(self, module: Module) -> Module:
        module = Copy(module).module
        for entry, logits in zip(func.entries(module), self._logits, strict=True):
            ending = entry.regions[0].terminator
            outputs = [ending.operands[each.place] for each in logits]
            more = [op.operands[0] if (op := _squashing(x)) else x for x in outputs]
            ending.set_operands(ending.operands + more)
        return module

    def _parted(self, results: Sequence[Outputs]) -> tuple[list[Outputs], list[Outputs]]:
        """The outputs with softened probabilities, and those of the real samples as they are."""
        softened, plain = [], []
        for call, arrays in zip(self._calls, results, strict=True):
            logits = self._logits[call.callee]
            count = len(arrays) - len(logits)
            plain.append(arrays[:count])
            softened.append(arrays[:count])
            for each, array in zip(logits, arrays[count:], strict=True):
                softened[-1][each.place] = each.softened(array)
        return softened, plain[: self._real]


def _squashing(output: Value) -> Operation | None:
    while output.op and output.op.definition in _HANDING_ON:
        output = output.op.operands[0]
    return output.defined_by(tfl.softmax) or output.defined_by(tfl.logistic)


def _mixtures(held_out: Sequence[Call], others: Sequence[Call], most: int) -> list[Call]:
    """Only of samples that are all floats, of like shapes."""
    alike: dict[Hashable, list[Call]] = defaultdict(list)
    for call in others:
        if all(array.dtype.kind == "f" for array in call.arrays):
            alike[_kind(call)].append(call)
    firsts = [call for call in held_out if len(alike[_kind(call)]) > 1]
    count = min(most, _MOST_MIXTURES_EACH * len(firsts))
    random, mixtures = np.random.default_rng(0), []
    for number in range(count):
        first = firsts[number % len(firsts)]
        partners = [call for call in alike[_kind(first)] if call is not first]
        second, share = partners[random.integers(len(partners))], random.random()
        mix = _spliced if number // len(firsts) % 2 else _blended
        arrays = zip(first.arrays, second.arrays, strict=True)
        mixtures.append(Call(first.callee, [mix(x, y, share) for x, y in arrays]))
    return mixtures


def _kind(call: Call) -> Hashable:
    return call.callee, *(array.shape for array in call.arrays)


def _blended(x: Array, y: Array, share: float) -> Array:
    return np.asarray(x + share * (y - x))


def _spliced(x: Array, y: Array, share: float) -> Array:
    """The end of one, then the start of the other. Unlike a blend, it is no milder than they."""
    rows = next((size for size in x.shape if size > 1), 0)
    if rows in (0, x.size):  # The features of a vector must keep their places.
        return _blended(x, y, share)
    start = 1 + int(share * (rows - 1))
    both = np.concatenate([x.reshape(rows, -1), y.reshape(rows, -1)])
    return both[start : start + rows].reshape(x.shape)
