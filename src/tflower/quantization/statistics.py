"""All that is kept of the samples that a float model has run on."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.schemes import UNBOUNDED, Range
from tflower.ir import Array, Operation, Value
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.layers import Layer, has_constant_bias, layer_of
from tflower.passes.quantize.nodes import Graph
from tflower.quantization.moments import Moments, groups_of
from tflower.quantization.probes import SUMMARY, UNSEEN, Taps
from tflower.quantization.tensors import Observed

_MOST_PRODUCTS = 1 << 23
"""For all layers together. It bounds the memory for covariances, and the time to use them."""
_BLOCK_WIDTHS = (32, 320)


class Statistics(NamedTuple):
    """`summaries` are for tensors in loops and branches; see `probes`. A tensor that is `settled`
    was shifted to suit that range in 8 bits."""

    tensors: dict[Value, Observed]
    moments: dict[Operation, Moments]
    summaries: dict[Value, Array]
    settled: Mapping[Value, Range] = MappingProxyType({})

    def extent(self, value: Value) -> Range | None:
        if value in self.tensors:
            return self.tensors[value].extent()
        least, greatest, _ = self.summaries.get(value, [UNSEEN] * SUMMARY)
        if math.isnan(least) or math.isnan(greatest):
            return UNBOUNDED
        return Range(-float(least), float(greatest)) if greatest > UNSEEN else None

    def power(self, value: Value) -> float:
        """The mean square. In a loop, that of the turn in which it is greatest."""
        if (seen := self.tensors.get(value)) and seen.rows:
            return float(seen.squares.mean()) / seen.rows
        return max(float(self.summaries.get(value, [0])[-1]), 0)

    def joined(self, other: "Statistics") -> "Statistics":
        return Statistics(
            {value: seen.joined(other.tensors[value]) for value, seen in self.tensors.items()},
            {op: seen.joined(other.moments[op]) for op, seen in self.moments.items()},
            {v: np.maximum(seen, other.summaries[v]) for v, seen in self.summaries.items()},
        )

    def of_copy(self, copy: Copy) -> "Statistics":
        return Statistics(
            {copy.values[value]: seen for value, seen in self.tensors.items()},
            {copy.ops[op]: seen for op, seen in self.moments.items()},
            {copy.values[value]: seen for value, seen in self.summaries.items()},
            {copy.values[value]: chosen for value, chosen in self.settled.items()},
        )


def sole_layers(graph: Graph) -> list[Layer]:
    """Those whose weights no other op has. Any others must stay alike, to be stored once."""
    constants = (use.value.constant for node in graph.nodes for use in node.uses)
    counts = Counter(filter(None, constants))
    layers = filter(None, (layer_of(node.op) for node in graph.nodes))
    return [layer for layer in layers if counts[layer.weights] == 1]


def adjustable_layers(graph: Graph) -> dict[Operation, Layer]:
    return {
        layer.op: layer
        for layer in sole_layers(graph)
        if has_constant_bias(layer.op) and math.isfinite(layer.weights.bound())
    }


class Recorder:
    def __init__(self, graph: Graph, taps: Sequence[Taps]) -> None:
        self._taps = taps
        self._random = np.random.default_rng(0)
        tensors = {value: Observed(value) for each in taps for value in each.whole}
        sampled = [(layer, groups_of(layer)) for layer in sole_layers(graph) if layer.x in tensors]
        layers = [(layer, groups) for layer, groups in sampled if groups]
        columns = sum(groups * layer.columns for layer, groups in layers)
        widest = int(np.clip(_MOST_PRODUCTS // max(columns, 1), *_BLOCK_WIDTHS))
        self._readers: dict[Value, list[Layer]] = {value: [] for value in tensors}
        for layer, _ in layers:
            self._readers[layer.x].append(layer)
        moments = {layer.op: Moments(layer, groups, widest) for layer, groups in layers}
        unseen = np.full(SUMMARY, UNSEEN)
        summaries = {value: unseen for each in taps for value in each.summarized}
        self.statistics = Statistics(tensors, moments, summaries)
        self._logits = {
            source
            for node in graph.nodes
            if node.op.definition is tfl.softmax
            for source in node.op.operands
        }
        self._loops = [op for op in graph.module.body.walk() if op.definition is tfl.while_]

    def add(self, results: Iterable[tuple[int, Sequence[Array]]]) -> None:
        """Each is the number of an entry, and its outputs."""
        for callee, same in groupby(results, lambda result: result[0]):
            taps, columns = self._taps[callee], list(zip(*(each for _, each in same), strict=True))
            for value, arrays in zip(taps.whole, columns[taps.first :], strict=False):
                for _, alike in groupby(arrays, np.shape):
                    self._add_stack(value, np.stack(list(alike)))
            if taps.summarized:
                table = np.max(columns[-1], 0).reshape(-1, SUMMARY)
                summaries = self.statistics.summaries
                for value, row in zip(taps.summarized, table, strict=True):
                    summaries[value] = np.maximum(summaries[value], row)

    def finish(self) -> Statistics:
        """A loop's condition sees what its body does, and then its results."""
        summaries = self.statistics.summaries
        for loop in reversed(self._loops):
            condition, body = loop.regions
            for tested, *same in zip(
                condition.arguments, body.arguments, loop.results, strict=True
            ):
                if same[0] in summaries:
                    extents = filter(None, map(self.statistics.extent, same))
                    rows = [np.array([-low, high, UNSEEN]) for low, high in extents]
                    summaries[tested] = np.vstack([summaries[same[0]], *rows]).max(0)
        return self.statistics

    def _add_stack(self, value: Value, stack: Array) -> None:
        seen = self.statistics.tensors[value]
        if not stack.size:
            return
        with np.errstate(all="ignore"):
            seen.add(stack)
            if value in self._logits:
                seen.add_peaks(stack)
            for layer in self._readers[value]:
                self.statistics.moments[layer.op].add(layer, stack, self._random)
