"""Shifting each channel of a tensor to lie around 0, and undoing that in the next layers' biases.

It is exact where a layer without an activation feeds only layers that add no padding.
"""

import math

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Array, Operation, Value, dense
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.layers import Layer
from tflower.passes.quantize.nodes import Graph
from tflower.quantization.moments import by_column
from tflower.quantization.statistics import Statistics, adjustable_layers

_WORTHWHILE = 0.85
"""The share of its range that a tensor may keep."""


def centered(graph: Graph, statistics: Statistics) -> tuple[Graph, Statistics] | None:
    """None if there is nothing to gain."""
    layers = adjustable_layers(graph)
    shifts: dict[Value, Array] = {}
    for op in layers:
        readers = [layers.get(node.op) for node in graph.consumers[op.result]]
        is_linear = op.attrs.get("fused_activation_function", "NONE") == "NONE"
        if is_linear and readers and all(_sees_only(op, reader) for reader in readers):
            shifts |= _shift_for(op.result, statistics)
    return shifted(graph, statistics, shifts) if shifts else None


def shifted(
    graph: Graph, statistics: Statistics, shifts: dict[Value, Array]
) -> tuple[Graph, Statistics]:
    layers = adjustable_layers(graph)
    copy, moments = Copy(graph.module), dict(statistics.moments)
    for op, layer in layers.items():
        if layer.x in shifts or op.result in shifts:
            bias = layer.bias().astype(float) + shifts.get(op.result, 0)
            if layer.x in shifts:
                columns = by_column(layer, shifts[layer.x])
                bias -= (layer.matrix() * columns).sum(1, float)
                moments |= {op: moments[op].shifted(columns)} if op in moments else {}
            constant = tfl.DIALECT.make_constant(dense(bias.astype(np.float32)))
            copy.set_operands(copy.ops[op], [*copy.ops[op].operands[:-1], constant])
    copy.tidy()
    tensors = statistics.tensors | {v: statistics.tensors[v].shifted(s) for v, s in shifts.items()}
    return Graph(copy.module), statistics._replace(tensors=tensors, moments=moments).of_copy(copy)


def _sees_only(source: Operation, reader: Layer | None) -> bool:
    """Whether each of its weights meets one channel of `source`, and never a 0 of padding."""
    channels = source.result.shape[-1] if source.result.shape else None
    if not (reader and isinstance(channels, int)) or reader.op.definition is tfl.transpose_conv:
        return False
    if reader.op.definition is tfl.fully_connected:
        return reader.weights.shape[1] % channels == 0
    return reader.op.attrs["padding"] == "VALID" or reader.weights.shape[1:3] == (1, 1)


def _shift_for(value: Value, statistics: Statistics) -> dict[Value, Array]:
    seen, extent = statistics.tensors.get(value), statistics.extent(value)
    if not (seen and extent and math.isfinite(extent.width)):
        return {}
    lows, highs = seen.lows.min(0), seen.highs.max(0)
    is_worthwhile = 0 < (highs - lows).max() < _WORTHWHILE * extent.width
    return {value: -(lows / 2 + highs / 2)} if is_worthwhile else {}
