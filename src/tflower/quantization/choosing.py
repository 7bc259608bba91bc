"""Keeping those methods that win on samples that they were not fitted to."""

from typing import NamedTuple

from tflower.passes.quantize.nodes import Graph
from tflower.quantization.bench import Bench
from tflower.quantization.calibration import Calibration
from tflower.quantization.fitting import Fit, Method
from tflower.quantization.judging import Judge, Score
from tflower.quantization.variants import Variants

_FOR_WEIGHTS = (Method.BIAS, Method.ROUNDING)


class Trial(NamedTuple):
    """The worst error of an output on the held-out samples, without and with the methods."""

    samples: int
    plain_error: float
    error: float


def choose(
    graph: Graph, calibration: Calibration, variants: Variants, bench: Bench, bits: int | None
) -> tuple[Fit, Trial | None]:
    """The winners, fitted again to all samples. With none to hold out, that is min/max.

    They help each other, so each is judged by leaving it out from among the others.
    """
    final = Fit(graph, calibration.of_all)
    if not calibration.held_out:
        return final, None
    plain = Fit(graph, calibration.of_the_rest)
    judge = Judge(plain, calibration.held_out, bench, bits or 16)
    scores: dict[tuple[Method, ...], Score] = {}

    def score(methods: tuple[Method, ...]) -> Score:
        if methods not in scores:
            fit = plain.using(methods)
            scores[methods] = judge.score(variants.build(fit.graph, fit).module)
        return scores[methods]

    kept = plain.using(tuple(Method) if bits else _FOR_WEIGHTS).methods
    for method in reversed(kept):
        others = plain.using(tuple(other for other in kept if other is not method)).methods
        kept = kept if score(kept).demerit < score(others).demerit else others
    kept = kept if score(kept).demerit < score(()).demerit else ()
    return final.using(kept), Trial(len(calibration.held_out), score(()).error, score(kept).error)
