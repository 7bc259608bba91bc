"""Trying each method, and keeping those that win on samples that they were not fitted to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects import func, tfl
from tflower.dialects.tfl.schemes import Range
from tflower.ir import Module, Value
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.nodes import Graph
from tflower.passes.quantize.saturation import Saturation
from tflower.quantization.bench import Bench, Outputs
from tflower.quantization.calibration import Calibration
from tflower.quantization.distances import errors_of, overall, worst
from tflower.quantization.fitting import Fit, Method
from tflower.quantization.samples import Call
from tflower.quantization.variants import Variants

_SQUASHING = (tfl.softmax, tfl.logistic)
_HANDING_ON = (tfl.quantize, tfl.dequantize, tfl.reshape)


class Trial(NamedTuple):
    """The worst error of an output on the held-out samples, before and after the methods."""

    samples: int
    plain_error: float
    error: float


def choose(
    graph: Graph, calibration: Calibration, variants: Variants, bench: Bench, bits: int | None
) -> tuple[Fit, Trial | None]:
    """The winners, fitted again to all samples. With none to hold out, that is min/max."""
    final = Fit(graph, calibration.of_all)
    if not calibration.held_out:
        return final, None
    best = Fit(graph, calibration.of_the_rest)
    judge = _Judge(best, calibration.held_out, bench, bits or 16)
    plain = least = judge.score(variants.build(graph, best).module)
    for method in Method if bits else (Method.BIAS, Method.ROUNDING):
        if fit := best.with_method(method):
            score = judge.score(variants.build(fit.graph, fit).module)
            if score.merit < least.merit:
                best, least, final = fit, score, final.with_method(method) or final
    return final, Trial(len(calibration.held_out), plain.error, least.error)


class _Score(NamedTuple):
    merit: float
    error: float


class _Judge:
    """It goes by the logits of an output that holds probabilities. Those of a clear case hardly
    move, so that one doubtful sample would decide."""

    def __init__(self, fit: Fit, calls: Sequence[Call], bench: Bench, bits: int) -> None:
        self._calls = calls
        self._bench = bench
        saturation = Saturation(fit.graph, fit, bits)
        self._limits: list[dict[int, Range]] = []
        for entry in func.entries(fit.graph.module):
            found = enumerate(map(_logits, entry.regions[0].yielded))
            self._limits.append({place: saturation.of(x) for place, x in found if x})
        self._expected = self._run(fit.graph.module, "the model")

    def score(self, module: Module) -> _Score:
        got = self._run(module, "the quantized model")
        judged, real = (
            errors_of(self._calls, *each) for each in zip(self._expected, got, strict=True)
        )
        return _Score(overall(judged), worst(real))

    def _run(self, module: Module, what: str) -> tuple[list[Outputs], list[Outputs]]:
        """The outputs with logits in the place of probabilities, and as they are."""
        module = Copy(module).module
        for entry, limits in zip(func.entries(module), self._limits, strict=True):
            ending = entry.regions[0].terminator
            outputs = ending.operands
            ending.set_operands(outputs + [_logits(outputs[n]) or outputs[n] for n in limits])
        judged, real = [], []
        for call, arrays in zip(
            self._calls, self._bench.run(module, self._calls, what), strict=True
        ):
            limits = self._limits[call.callee]
            real.append(arrays[: len(arrays) - len(limits)])
            logits = dict(zip(limits, arrays[len(real[-1]) :], strict=True))
            judged.append(
                [
                    np.clip(logits[n], *limits[n]) if n in limits else x
                    for n, x in enumerate(real[-1])
                ]
            )
        return judged, real


def _logits(output: Value) -> Value | None:
    while output.op and output.op.definition in _HANDING_ON:
        output = output.op.operands[0]
    return output.op.operands[0] if output.op and output.op.definition in _SQUASHING else None
