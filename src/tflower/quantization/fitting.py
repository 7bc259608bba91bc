"""What the passes are told of a model, from statistics and a choice of methods."""

import enum
import math
from collections.abc import Hashable, Mapping

import numpy as np

from tflower.dialects.tfl.schemes import Range
from tflower.ir import Array, Value
from tflower.passes.quantize.knowledge import Knowledge, Need
from tflower.passes.quantize.layers import Grid, Layer, Rounded, layer_of
from tflower.passes.quantize.nodes import Graph
from tflower.passes.quantize.parameters import hull
from tflower.quantization.ranges import Part, best_range
from tflower.quantization.rounding import compensated, mean_error
from tflower.quantization.statistics import Statistics


class Method(enum.Enum):
    EQUALIZATION = "channel equalisation"
    RANGES = "ranges by error"
    BIAS = "bias correction"
    ROUNDING = "compensated rounding"


class Fit(Knowledge):
    missing = "no calibration sample reached it"

    def __init__(self, graph: Graph, statistics: Statistics, methods: frozenset[Method]) -> None:
        self.graph = graph
        self.statistics = statistics
        self.methods = methods
        self.roundings: dict[Hashable, Rounded] = {}

    def extent(self, value: Value) -> Range | None:
        return self.statistics.extent(value)

    def lowest_peak(self, value: Value) -> float:
        seen = self.statistics.tensors.get(value)
        return seen.lowest_peak if seen and math.isfinite(seen.lowest_peak) else -math.inf

    def best_range(self, needed: Mapping[Value, Need], bits: int) -> Range:
        tensors = self.statistics.tensors
        plain = super().best_range(needed, bits)
        if Method.RANGES not in self.methods or not 0 < plain.width < math.inf:
            return plain
        parts = [Part(tensors[v], *needed[v], self._importance(v)) for v in needed if v in tensors]
        others = [need.extent for value, need in needed.items() if value not in tensors]
        return hull([best_range(parts, bits), *others] if parts else others)

    def rounded(self, layer: Layer, grid: Grid) -> Rounded:
        key = layer.op, grid.scales.shape, grid.lowest, grid.highest
        if key not in self.roundings:
            self.roundings[key] = self._round(layer, grid)
        return self.roundings[key]

    def _round(self, layer: Layer, grid: Grid) -> Rounded:
        moments, matrix = self.statistics.moments.get(layer.op), layer.matrix()
        if not (moments and moments.rows and np.isfinite(moments.products).all()):
            return Rounded(grid.nearest(matrix))
        corrects = Method.BIAS in self.methods
        if Method.ROUNDING in self.methods:
            levels = compensated(matrix, grid, moments, is_centred=corrects)
        else:
            levels = grid.nearest(matrix)
        difference = matrix - levels * grid.steps(matrix.shape[1])
        return Rounded(levels, mean_error(difference, moments) if corrects else None)

    def _importance(self, value: Value) -> Array:
        """By channel, and 1 on average: how strongly the layers that read it pass an error on."""
        channels = self.statistics.tensors[value].channels
        total = np.zeros(channels)
        for node in self.graph.consumers[value]:
            layer, gains = layer_of(node.op), np.ones(channels)
            if layer and layer.weights.shape[-1] == channels:
                gains = np.square(layer.weights.array()).reshape(-1, channels).sum(0, float)
            total += gains / gains.mean() if 0 < gains.mean() < math.inf else 1
        return total / max(len(self.graph.consumers[value]), 1)
