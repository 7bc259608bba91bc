"""One pass of the samples through the float model."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from tflower.passes.quantize.nodes import Graph
from tflower.quantization.bench import Bench
from tflower.quantization.probes import with_probes
from tflower.quantization.samples import Call, Samples
from tflower.quantization.statistics import Recorder, Statistics

_HELD_OUT_EVERY = 4
_MOST_KEPT = 256
_MOST_KEPT_BYTES = 1 << 28


class Calibration(NamedTuple):
    """`kept` has the first samples, to measure errors on. `held_out` are some of those."""

    count_of_samples: int
    kept: list[Call]
    held_out: list[Call]
    of_the_rest: Statistics
    of_all: Statistics


def calibrate(graph: Graph, samples: Samples, bench: Bench) -> Calibration:
    probed, taps = with_probes(graph)
    fitting, holding = Recorder(graph, taps), Recorder(graph, taps)
    kept: list[Call] = []
    held_out: list[Call] = []
    counts = [0] * len(taps)
    room = _MOST_KEPT_BYTES
    for batch in bench.stream(probed, _with_progress(samples), "the model on these samples"):
        fitted, held = [], []
        for call, outputs in batch:
            counts[call.callee] += 1
            is_kept = room > 0 and len(kept) < _MOST_KEPT
            if is_kept:
                kept.append(call)
                room -= sum(x.nbytes for x in (*call.arrays, *outputs[: taps[call.callee].first]))
            if is_kept and counts[call.callee] % _HELD_OUT_EVERY == 0:
                held_out.append(call)
                held.append((call.callee, outputs))
            else:
                fitted.append((call.callee, outputs))
        fitting.add(fitted)
        holding.add(held)
    rest = fitting.finish()
    return Calibration(sum(counts), kept, held_out, rest, rest.joined(holding.finish()))


def _with_progress(samples: Samples) -> Iterable[Call]:
    if not (sys.stderr and sys.stderr.isatty()):
        return samples
    from tqdm import tqdm

    bar: Iterable[Call] = tqdm(
        samples, "calibrating", samples.expected, leave=False, unit=" samples"
    )
    return bar
