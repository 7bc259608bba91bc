"""Keeping those methods that win on samples that they were not fitted to."""

from typing import NamedTuple

from tflower.passes.quantize.nodes import Graph
from tflower.quantization.bench import Bench
from tflower.quantization.calibration import Calibration
from tflower.quantization.distances import Errors
from tflower.quantization.fitting import Fit, Method
from tflower.quantization.judging import Judge, Score
from tflower.quantization.variants import Variants
from tflower.telling import with_progress

_Methods = tuple[Method, ...]

_FOR_ACTIVATIONS = (Method.RANGES, Method.EQUALIZATION)
_FOR_WEIGHTS = (Method.ROUNDING, Method.BIAS)


class Trial(NamedTuple):
    """The errors on the held-out samples, without and with the methods. `fit` has not seen them."""

    samples: int
    plain_errors: Errors
    errors: Errors
    fit: Fit


def choose(
    graph: Graph, calibration: Calibration, variants: Variants, bench: Bench, bits: int | None
) -> Trial | None:
    """None if no samples are held out.

    The methods help each other, so each is judged by leaving it out from among the others.
    """
    if not calibration.unfitted:
        return None
    plain = Fit(graph, calibration.of_the_rest)
    judge = Judge(plain, calibration, bench, bits or 16)
    scores: dict[_Methods, Score] = {}

    def without(method: Method, methods: _Methods) -> _Methods:
        return plain.using(tuple(other for other in methods if other is not method)).methods

    def score(*choices: _Methods) -> None:
        new = [methods for methods in dict.fromkeys(choices) if methods not in scores]
        modules = (variants.build(fit.graph, fit).module for fit in map(plain.using, new))
        trials = with_progress(modules, "trying methods", len(new), "trials")
        scores.update(zip(new, judge.scores(trials), strict=True))

    def better(more: _Methods, fewer: _Methods) -> _Methods:
        score(more, fewer)
        return more if scores[more].demerit < scores[fewer].demerit else fewer

    kept = plain.using(tuple(m for m in Method if bits == 8 or m in _FOR_WEIGHTS)).methods
    for group in (_FOR_ACTIVATIONS, _FOR_WEIGHTS):
        score((), kept, *(without(method, kept) for method in group))  # Faster in one go.
        for method in group:
            kept = better(kept, without(method, kept))
    kept = better(kept, ())
    return Trial(
        len(calibration.unfitted), scores[()].errors, scores[kept].errors, plain.using(kept)
    )
