"""What the passes are told of a model, from statistics and a choice of methods."""

import enum
import math
from collections.abc import Hashable, Mapping
from copy import copy
from functools import cached_property

import numpy as np

from tflower.dialects.tfl.schemes import UNBOUNDED, Range
from tflower.ir import Array, Operation, Value
from tflower.passes.quantize.knowledge import Knowledge, Need
from tflower.passes.quantize.layers import Grid, Layer, Rounded, layer_of
from tflower.passes.quantize.nodes import Graph, Role
from tflower.passes.quantize.parameters import covering, hull, parameters_of
from tflower.quantization.centering import centered, shifted
from tflower.quantization.equalization import equalized
from tflower.quantization.ranges import Part, best_range, exact_range
from tflower.quantization.rounding import compensated, mean_error
from tflower.quantization.statistics import Statistics

WIDE_ROOM = 1.5
"""In 16 bits, that much room for other samples costs half a bit, which is seldom missed."""


class Method(enum.Enum):
    BIAS = "bias correction"
    ROUNDING = "compensated rounding"
    EQUALIZATION = "channel equalisation"
    RANGES = "ranges by error"


class Fit(Knowledge):
    """With equalisation, `graph` is a copy of the model's. It remembers what it has worked out."""

    has_samples = True
    missing = "no calibration sample reached it"

    def __init__(self, graph: Graph, statistics: Statistics) -> None:
        self.graph = graph
        self.statistics = statistics
        self.methods: tuple[Method, ...] = ()
        self.last_rounded: dict[Operation, tuple[Grid, Rounded]] = {}
        self._roundings: dict[Hashable, Rounded] = {}
        self._ranges: dict[Hashable, Range] = {}

    def using(self, methods: tuple[Method, ...]) -> "Fit":
        """Those that would change nothing are left out, as are those that lack what they need.

        With every channel at the bounds of min/max, most new samples would be clipped. And
        compensated rounding leaves the mean error to the bias.
        """
        fit = copy(self)
        if Method.EQUALIZATION in methods and Method.RANGES in methods:
            fit.graph, fit.statistics = self._equalized
        corrects = self.statistics.moments and Method.BIAS in methods
        idle = set() if corrects else {Method.BIAS, Method.ROUNDING}
        idle |= {Method.EQUALIZATION} if fit.graph is self.graph else set()
        fit.methods, fit.last_rounded = tuple(m for m in methods if m not in idle), {}
        return fit

    @cached_property
    def _equalized(self) -> tuple[Graph, Statistics]:
        state = centered(self.graph, self.statistics) or (self.graph, self.statistics)
        return Fit(*(equalized(*state) or state))._with_exact_zeros()

    def _with_exact_zeros(self) -> tuple[Graph, Statistics]:
        """Shift by whole steps. Otherwise all that was 0 would have one error, which adds up."""
        settled, shifts = {}, {}
        for value, seen in self.statistics.tensors.items():
            if seen.origin.any() and (extent := seen.extent()):
                settled[value] = self._by_error({value: Need(extent, UNBOUNDED)})
                step, _ = parameters_of(covering(settled[value], 8))
                shifts[value] = np.rint(seen.origin / step) * step - seen.origin
        statistics = self.statistics._replace(settled=settled)
        return shifted(self.graph, statistics, shifts) if shifts else (self.graph, statistics)

    def extent(self, value: Value) -> Range | None:
        return self.statistics.extent(value)

    def lowest_peak(self, value: Value) -> float:
        seen = self.statistics.tensors.get(value)
        return seen.lowest_peak() if seen else -math.inf

    def sign_of_mask(self, value: Value) -> int:
        seen = self.statistics.tensors.get(value)
        has_fractions = seen and not np.allclose(seen.squares, seen.nonzero)
        return 0 if has_fractions else super().sign_of_mask(value)

    def best_range(self, needed: Mapping[Value, Need], bits: int) -> Range:
        plain = super().best_range(needed, bits)
        if not 0 < plain.width < math.inf:
            return plain
        if bits == 16:
            limits = hull([need.limits for need in needed.values()])
            return Range(WIDE_ROOM * min(plain.low, 0), WIDE_ROOM * max(plain.high, 0)).clipped(
                limits
            )
        if Method.RANGES not in self.methods:
            return plain
        if settled := self.statistics.settled.get(next(iter(needed))):
            return settled
        key = tuple(needed.items())
        if key not in self._ranges:
            self._ranges[key] = self._exact_range(needed) or self._by_error(needed)
        return self._ranges[key]

    def rounded(self, layer: Layer, grid: Grid) -> Rounded:
        corrects, compensates = Method.BIAS in self.methods, Method.ROUNDING in self.methods
        key = layer.op, grid.scales.tobytes(), grid.lowest, grid.highest, corrects, compensates
        if key not in self._roundings:
            self._roundings[key] = self._round(layer, grid, corrects, compensates)
        self.last_rounded[layer.op] = grid, self._roundings[key]
        return self._roundings[key]

    def _round(self, layer: Layer, grid: Grid, corrects: bool, compensates: bool) -> Rounded:
        moments, matrix = self.statistics.moments.get(layer.op), layer.matrix()
        if not (corrects and moments and moments.is_usable()):
            return Rounded(grid.nearest(matrix))
        levels = compensated(matrix, grid, moments) if compensates else grid.nearest(matrix)
        return Rounded(levels, mean_error(matrix - levels * grid.steps(matrix.shape[1]), moments))

    def _exact_range(self, needed: Mapping[Value, Need]) -> Range | None:
        (value, need), *others = needed.items()
        source = self.graph.producer[value]
        while source.scheme and source.scheme.selects and len(self.graph.sources(source)) == 1:
            if source.role is not Role.OP:
                break
            (source,) = self.graph.sources(source)
        seen = self.statistics.tensors.get(value)
        if others or source.role is not Role.INPUT or not seen or seen.extent() != need.extent:
            return None
        return exact_range(seen)

    def _by_error(self, needed: Mapping[Value, Need]) -> Range:
        tensors = self.statistics.tensors
        parts = [Part(tensors[v], *needed[v], self._importance(v)) for v in needed if v in tensors]
        others = [need.extent for value, need in needed.items() if value not in tensors]
        return hull([best_range(parts), *others] if parts else others)

    def _importance(self, value: Value) -> Array:
        """By channel, and 1 on average: how strongly the layers that read it pass an error on."""
        channels = self.statistics.tensors[value].channels
        total = np.zeros(channels)
        for node in self.graph.consumers[value]:
            layer, gains = layer_of(node.op), np.ones(channels)
            if layer and layer.weights.shape[-1] == channels:
                gains = np.square(layer.weights.array(), dtype=float).reshape(-1, channels).sum(0)
            total += gains / gains.mean() if 0 < gains.mean() < math.inf else 1
        return total / max(len(self.graph.consumers[value]), 1)
