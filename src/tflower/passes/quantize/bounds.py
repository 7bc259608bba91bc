"""What is known of a model's tensors without data: intervals that follow from trained ranges."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.schemes import UNBOUNDED, Range
from tflower.ir import Array, Value
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Graph, Node, Role
from tflower.passes.quantize.parameters import RELU_RANGES, STORAGE, held_by, hull, with_parameters

_EXTREME_AT_CORNERS = {"ADD", "SUB", "MUL", "DIV", "SQUARED_DIFFERENCE", "PRELU"}
_CURVES = {"ABS", "NEG", "SQUARE", "LEAKY_RELU", "ELU", "GELU", "HARD_SWISH", "LOGISTIC", "TANH"}
"""None is so steep that one end of its input's range would take all of its result's steps."""
_POINTS = 4097
_MOST_SLACK = 4
_MOST_VISITS = 4


class _Interval(NamedTuple):
    """`slack` estimates how much wider it is than the values: two terms seldom peak together."""

    ends: Range = UNBOUNDED
    slack: float = 1


class Bounds(Knowledge):
    """A product with weights has no interval here. It would be many times too wide."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._known: dict[Value, _Interval] = {}
        # What is unknown is unbounded, so each visit is sound, and a later one only tighter.
        pending, queued, visits = deque(graph.nodes), set(graph.nodes), [0] * len(graph.nodes)
        while pending:
            queued.remove(node := pending.popleft())
            found = self._of_results(node)
            if node.values and found != self._of(node.values[0]):
                self._known |= dict.fromkeys(node.values, found)
                visits[node.number] += 1
                for sink in graph.sinks(node) if visits[node.number] <= _MOST_VISITS else ():
                    if sink not in queued:
                        queued.add(sink)
                        pending.append(sink)

    def interval(self, value: Value) -> Range:
        """It holds every element that `value` can have, and may be infinite."""
        return self._of(value).ends

    def extent(self, value: Value) -> Range | None:
        ends, slack = self._of(value)
        return ends if math.isfinite(ends.width) and slack <= _MOST_SLACK else None

    def _of(self, value: Value) -> _Interval:
        if value.constant is not None and value not in self._known:
            values = value.constant.array()
            ends = Range(float(values.min()), float(values.max())) if values.size else Range(0, 0)
            self._known[value] = _Interval(ends if ends.low <= ends.high else UNBOUNDED)
        return self._known.get(value, _Interval())

    def _of_results(self, node: Node) -> _Interval:
        if not node.values:
            return _Interval()
        if node.trained_type:
            held, step = held_by(node.trained_type), node.trained_type.quantization.scales[0]
            ends = self.interval(node.uses[0].value).clipped(held)
            return _Interval(Range(*(round(end / step) * step for end in ends)))
        ends, slack = self._before_activation(node)
        for name in (node.kind, node.op.attrs.get("fused_activation_function")):
            if limits := RELU_RANGES.get(name or ""):
                ends, slack = ends.clipped(limits), 1 if math.isfinite(limits.width) else slack
        return _Interval(ends, slack)

    def _before_activation(self, node: Node) -> _Interval:
        scheme = node.scheme
        if node.is_edge or not node.uses or (scheme and scheme.weights):
            return _Interval()
        # A loop may hand a value on unchanged.
        operands = [self._of(use.value) for use in node.uses if use.value not in node.values]
        ranges = [operand.ends for operand in operands]
        slack = max((operand.slack for operand in operands), default=1)
        if node.op.definition in (tfl.maximum, tfl.minimum) and node.role is Role.OP:
            choose = max if node.op.definition is tfl.maximum else min
            return _Interval(Range(*map(choose, zip(*ranges, strict=True))), slack)
        if ranges and (node.shares_scale or node.kind in ("MEAN", *RELU_RANGES)):
            return _Interval(hull([*ranges, Range(0, 0)]), slack)  # Borders are of zeros.
        if len(ranges) == len(node.op.operands) and math.isfinite(hull(ranges).width):
            if node.kind in _CURVES:
                return _Interval(_over(node, np.linspace(*ranges[0], _POINTS)), slack)
            if node.kind in _EXTREME_AT_CORNERS:
                return self._of_arithmetic(node, operands)
        if scheme and 8 in scheme.fixed:
            element = with_parameters(STORAGE[8], *scheme.fixed[8])
            held, step = held_by(element), scheme.fixed[8][0]
            # Logarithms of probabilities go below what their type holds.
            return _Interval(held._replace(high=held.high + step) if held.high else UNBOUNDED)
        return _Interval()

    @staticmethod
    def _of_arithmetic(node: Node, operands: list[_Interval]) -> _Interval:
        first, second = (np.array([*x.ends, np.clip(0, *x.ends)]) for x in operands)
        ends = _over(node, first[:, None], second[None])
        if node.kind == "SQUARED_DIFFERENCE":
            ends = ends._replace(low=0)
        slack = max(operand.slack for operand in operands)
        varies = [x.ends.low != x.ends.high for x in operands]
        return _Interval(ends, slack * (math.sqrt(2) if all(varies) else 1))


def _over(node: Node, *points: Array) -> Range:
    """The range of what its kernel gives for these."""
    kernel = node.op.definition.semantics.kernel
    assert kernel
    with np.errstate(all="ignore"):
        results = np.asarray(kernel(*(x.astype(np.float32) for x in points), **node.op.attrs))
    is_finite = np.isfinite(results).all()
    return Range(float(results.min()), float(results.max())) if is_finite else UNBOUNDED
