"""What the passes ask about a model's tensors."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from tflower.dialects.tfl.schemes import Range
from tflower.ir import Value
from tflower.passes.quantize.layers import Grid, Layer, Rounded
from tflower.passes.quantize.parameters import hull


class Need(NamedTuple):
    """The part of a tensor's extent that matters, and the limits beyond which no value would."""

    extent: Range
    limits: Range


class Knowledge:
    """This one has seen no data. Calibration overrides it."""

    has_samples = False
    missing = "training gave it no range; give --calibration"

    def extent(self, value: Value) -> Range | None:
        """The least and the greatest of its elements, which are infinite if one was NaN."""
        return None

    def lowest_peak(self, value: Value) -> float:
        """The least of the greatest elements of its rows."""
        return -math.inf

    def sign_of_mask(self, value: Value) -> int:
        """1 if each element is 0 or 1, -1 if each is 0 or -1, and otherwise 0."""
        return {Range(0, 1): 1, Range(-1, 0): -1}.get(self.extent(value) or Range(0, 0), 0)

    def best_range(self, needed: Mapping[Value, Need], bits: int) -> Range:
        """For values that share a type."""
        return hull([need.extent for need in needed.values()])

    def rounded(self, layer: Layer, grid: Grid) -> Rounded:
        return Rounded(grid.nearest(layer.matrix()))
