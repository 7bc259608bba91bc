"""One pass of the samples through the float model."""

import math
import os
import time
from typing import NamedTuple

from tflower.dialects import tfl
from tflower.passes.quantize.layers import layer_of
from tflower.passes.quantize.nodes import Graph
from tflower.quantization.bench import Bench, Outputs
from tflower.quantization.probes import with_probes
from tflower.quantization.progress import with_progress
from tflower.quantization.samples import Call, Samples
from tflower.quantization.statistics import Recorder, Statistics

_HELD_OUT_EVERY = 4
_PRODUCTS_PER_TRIAL = 1 << 33
_FEWEST_PER_TRIAL, _MOST_PER_TRIAL = 16, 64
_MOST_KEPT_BYTES = 1 << 28


class Calibration(NamedTuple):
    """`kept` has the first samples, and `expected` their outputs. `held_out` are some of those."""

    count_of_samples: int
    samples_per_trial: int
    kept: list[Call]
    expected: list[Outputs]
    held_out: list[Call]
    of_the_rest: Statistics
    of_all: Statistics


def calibrate(graph: Graph, samples: Samples, bench: Bench) -> Calibration:
    probed, taps = with_probes(graph)
    fitting, holding = Recorder(graph, taps), Recorder(graph, taps)
    kept: list[Call] = []
    expected: list[Outputs] = []
    held_out: list[Call] = []
    counts = [0] * len(taps)
    room = _MOST_KEPT_BYTES
    per_trial = _samples_per_trial(graph)
    bench.expect_calls_to_take(None)
    bench.threads = 1 if per_trial == _MOST_PER_TRIAL else os.cpu_count() or 1
    start = time.perf_counter()
    calls = with_progress(samples, "calibrating", samples.expected, "samples")
    for batch in bench.stream(probed, calls, "the model on these samples"):
        fitted, held = [], []
        for call, outputs in batch:
            counts[call.callee] += 1
            is_kept = room > 0 and len(kept) < _HELD_OUT_EVERY * per_trial
            if is_kept:
                kept.append(call)
                expected.append(outputs[: taps[call.callee].first])
                room -= sum(x.nbytes for x in (*call.arrays, *expected[-1]))
            if is_kept and counts[call.callee] % _HELD_OUT_EVERY == 0:
                held_out.append(call)
                held.append((call.callee, outputs))
            else:
                fitted.append((call.callee, outputs))
        fitting.add(fitted)
        holding.add(held)
    if any(op.definition is tfl.while_ for op in graph.module.body.walk()):
        bench.expect_calls_to_take((time.perf_counter() - start) / sum(counts))
    rest = fitting.finish()
    whole = rest.joined(holding.finish())
    return Calibration(sum(counts), per_trial, kept, expected, held_out, rest, whole)


def _samples_per_trial(graph: Graph) -> int:
    """Fewer for a costly model. It is not timed, so that each run gives the same file."""
    products = sum(
        math.prod(size for size in layer.op.result.shape or () if isinstance(size, int))
        * (layer.weights.size // layer.outputs)
        for layer in filter(None, (layer_of(node.op) for node in graph.nodes))
    )
    return min(max(_PRODUCTS_PER_TRIAL // max(products, 1), _FEWEST_PER_TRIAL), _MOST_PER_TRIAL)
