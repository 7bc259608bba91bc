"""One pass of the samples through the float model."""

import math
import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from tflower.dialects import tfl
from tflower.ir import Effect
from tflower.passes.quantize.layers import layer_of
from tflower.passes.quantize.nodes import Graph
from tflower.quantization.bench import Bench, Outputs
from tflower.quantization.distances import Errors, errors_of, greatest
from tflower.quantization.keeping import Keeper
from tflower.quantization.probes import with_probes
from tflower.quantization.samples import Call, Samples
from tflower.quantization.statistics import Recorder, Statistics
from tflower.telling import with_progress

_PRODUCTS_PER_TRIAL = 1 << 33
_FEWEST_PER_TRIAL, _MOST_PER_TRIAL = 16, 64


class Calibration(NamedTuple):
    """`kept` has some samples, and `expected` their outputs. `unfitted` are the places of those
    that the statistics `of_the_rest` have not seen."""

    count_of_samples: int
    samples_per_trial: int
    kept: list[Call]
    expected: list[Outputs]
    unfitted: list[int]
    of_the_rest: Statistics
    of_all: Statistics

    @property
    def held_out(self) -> list[Call]:
        return [self.kept[place] for place in self.unfitted]

    def errors(self, got: Sequence[Outputs]) -> Errors:
        """On the first samples, or on the held-out ones among them if that is more."""
        rows = list(zip(self.kept, self.expected, got, strict=False))
        parts = rows, [rows[place] for place in self.unfitted if place < len(rows)]
        return greatest(errors_of(*zip(*part, strict=True)) for part in parts if part)


def calibrate(graph: Graph, samples: Samples, bench: Bench) -> Calibration:
    probed, taps = with_probes(graph)
    fitting, holding = Recorder(graph, taps), Recorder(graph, taps)
    per_trial = _samples_per_trial(graph)
    ops = graph.module.body.walk()
    has_state = any(op.definition.semantics.effects & Effect.WRITES for op in ops)
    keeper = Keeper(per_trial, len(taps), has_state)
    bench.expect_calls_to_take(None)
    bench.threads = 1 if per_trial == _MOST_PER_TRIAL else os.cpu_count() or 1
    start = time.perf_counter()
    calls = with_progress(samples, "calibrating", samples.expected, "samples")
    for batch in bench.stream(probed, calls, "the model on these samples"):
        fitted: list[tuple[int, Outputs]] = []
        held = fitted.copy()
        for call, outputs in batch:
            is_held_out = keeper.offer(call, outputs[: taps[call.callee].first])
            (held if is_held_out else fitted).append((call.callee, outputs))
        fitting.add(fitted)
        holding.add(held)
    if any(op.definition is tfl.while_ for op in ops):
        bench.expect_calls_to_take((time.perf_counter() - start) / keeper.offered)
    rest = fitting.finish()
    whole = rest.joined(holding.finish())
    kept, expected = [x.call for x in keeper.kept], [x.expected for x in keeper.kept]
    if has_state and len(kept) < keeper.offered:  # Calls between them may have been left out.
        expected = bench.run(graph.module, kept, "the model")
    unfitted = [place for place, each in enumerate(keeper.kept) if each.is_held_out]
    return Calibration(keeper.offered, per_trial, kept, expected, unfitted, rest, whole)


def _samples_per_trial(graph: Graph) -> int:
    """Fewer for a costly model. It is not timed, so that each run gives the same file."""
    products = sum(
        math.prod(size for size in layer.op.result.shape or () if isinstance(size, int))
        * layer.columns
        for layer in filter(None, (layer_of(node.op) for node in graph.nodes))
    )
    return min(max(_PRODUCTS_PER_TRIAL // max(products, 1), _FEWEST_PER_TRIAL), _MOST_PER_TRIAL)
