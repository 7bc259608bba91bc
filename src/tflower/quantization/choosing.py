"""Trying each method, and keeping those that win on samples that they were not fitted to."""

from collections.abc import Iterable
from typing import NamedTuple

from tflower.passes.quantize.nodes import Graph
from tflower.quantization.bench import Bench
from tflower.quantization.calibration import Calibration
from tflower.quantization.distances import errors_of, overall
from tflower.quantization.equalization import equalized
from tflower.quantization.fitting import Fit, Method
from tflower.quantization.statistics import Statistics
from tflower.quantization.variants import Variants


class Choice(NamedTuple):
    fit: Fit


def choose(
    graph: Graph,
    calibration: Calibration,
    variants: Variants,
    bench: Bench,
    offered: Iterable[Method],
) -> Choice:
    calls, methods = calibration.held_out, frozenset[Method]()
    if calls:
        expected = bench.run(graph.module, calls, "the model")

        def error(methods: frozenset[Method]) -> float:
            fit = _fit(graph, calibration.of_the_rest, methods)
            got = bench.run(variants.build(fit.graph, fit).module, calls, "the quantized model")
            return overall(errors_of(calls, expected, got))

        least = error(methods)
        for method in offered:
            if (found := error(methods | {method})) < least:
                methods, least = methods | {method}, found
    return Choice(_fit(graph, calibration.of_all, methods))


def _fit(graph: Graph, statistics: Statistics, methods: frozenset[Method]) -> Fit:
    changed = Method.EQUALIZATION in methods and equalized(graph, statistics)
    return Fit(*(changed or (graph, statistics)), methods)
