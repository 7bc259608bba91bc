"""Scaling the channels of tensors to similar ranges, and undoing that in the next layers' weights.

It is exact across ops for which f(k x) = k f(x) by channel: ReLU, pooling, sums and reshapes.
"""

import math
from typing import NamedTuple

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Array, Operation, Value, dense
from tflower.ir.dense import derive
from tflower.ir.types import ABSENT, F32
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.layers import WEIGHTS, Layer
from tflower.passes.quantize.nodes import Graph, Node, Role
from tflower.quantization.moments import by_column
from tflower.quantization.statistics import Statistics, adjustable_layers

_HOMOGENEOUS = ("NONE", "RELU")
_STRENGTHS = (0, 0.25, 0.5, 0.75, 1)
_LEAST_FLOOR, _FEW_SAMPLES = 0.1, 40


class _Chain(NamedTuple):
    """Tensors that must be scaled alike. Factors repeat every `period` elements."""

    values: list[Value]
    readers: list[Layer]
    period: int


def equalized(graph: Graph, statistics: Statistics) -> tuple[Graph, Statistics] | None:
    """None if there is nothing to gain."""
    layers = adjustable_layers(graph)
    factors: dict[Value, Array] = {}
    for chain in _chains(graph, layers, statistics):
        if (best := _best_factors(chain, statistics)) is not None:
            for value in chain.values:
                factors[value] = np.resize(best, statistics.tensors[value].channels)
    if not factors:
        return None
    copy = Copy(graph.module)
    moments = dict(statistics.moments)
    for op, layer in layers.items():
        if layer.x in factors or op.result in factors:
            _rescale(layer, factors.get(layer.x), factors.get(op.result), copy)
        if layer.x in factors and op in moments:
            moments[op] = moments[op].scaled(by_column(layer, factors[layer.x]))
    copy.tidy()
    tensors = {
        v: s.scaled(factors[v]) if v in factors else s for v, s in statistics.tensors.items()
    }
    return Graph(copy.module), statistics._replace(tensors=tensors, moments=moments).of_copy(copy)


def _chains(graph: Graph, layers: dict[Operation, Layer], statistics: Statistics) -> list[_Chain]:
    chains, seen = [], set()
    for start in statistics.tensors:
        if start in seen:
            continue
        seen.add(start)
        values, readers, is_closed = [start], [], True
        for value in values:  # It grows meanwhile.
            source = graph.producer[value]
            is_closed &= _passes_factors(source) or (source.op in layers and _is_plain(source))
            for node in (source, *graph.consumers[value]):
                if _passes_factors(node):
                    linked = [use.value for use in node.uses] + node.values
                    values += [v for v in dict.fromkeys(linked) if v not in seen]
                    seen.update(linked)
                elif node is not source:
                    is_closed &= node.op in layers
                    readers += [layers[node.op]] if node.op in layers else []
        extents = [v in statistics.tensors and statistics.extent(v) for v in values]
        if is_closed and readers and all(e and math.isfinite(e.width) for e in extents):
            sizes = [statistics.tensors[value].channels for value in values]
            period = math.gcd(*sizes, *(_row_length(layer, statistics) for layer in readers))
            chains += [_Chain(values, readers, period)] if period > 1 else []
    return chains


def _is_plain(node: Node) -> bool:
    return node.op.attrs.get("fused_activation_function", "NONE") in _HOMOGENEOUS


def _passes_factors(node: Node) -> bool:
    keeps = node.role is Role.OP and node.scheme and node.scheme.keeps_channels
    if not keeps or not _is_plain(node):
        return False
    constants = (use.value.constant for use in node.uses if use.value.constant is not None)
    return keeps(node.op) and not any(constants)


def _row_length(layer: Layer, statistics: Statistics) -> int:
    is_dense = layer.op.definition is tfl.fully_connected
    return layer.weights.shape[1] if is_dense else statistics.tensors[layer.x].channels


def _best_factors(chain: _Chain, statistics: Statistics) -> Array | None:
    """Full equalisation is best for the tensors, but spreads their readers' weights."""
    shares = np.zeros(chain.period)
    for value in chain.values:
        seen = statistics.tensors[value]
        peaks = np.maximum(seen.highs.max(0), -seen.lows.min(0)).reshape(-1, chain.period).max(0)
        shares = np.maximum(shares, peaks / (peaks.max() or 1))
    # A channel that a few samples barely excite may not always be so quiet.
    floor = max(_LEAST_FLOOR, _FEW_SAMPLES / statistics.tensors[chain.values[0]].samples)
    shares = (shares + floor) / (1 + floor)
    candidates = [(shares**-strength).astype(np.float32) for strength in _STRENGTHS]
    noises = sum(_noises(layer, candidates, statistics) for layer in chain.readers)
    best = int(np.argmin(noises))
    return candidates[best] if best else None


def _noises(layer: Layer, candidates: list[Array], statistics: Statistics) -> Array:
    """What rounding its input and its weights would add to its output, relative to the first."""
    seen, matrix = statistics.tensors[layer.x], np.abs(layer.matrix())
    highs, lows = np.maximum(seen.highs.max(0), 0), np.minimum(seen.lows.min(0), 0)
    busy = by_column(layer, seen.nonzero / seen.rows)
    squares = by_column(layer, seen.squares / seen.rows)
    noises: list[float] = []
    for candidate in candidates:
        factors = np.resize(candidate, seen.channels)
        step = ((highs * factors).max() - (lows * factors).min()) / 255
        columns = by_column(layer, factors)
        weights = matrix / columns
        of_inputs = step**2 * (np.square(weights) * busy).sum()
        of_weights = np.square(weights.max(1) / 127) * (squares * np.square(columns)).sum(1)
        noises.append(of_inputs + of_weights.sum())
    return np.asarray(np.divide(noises, noises[0] or 1))


def _rescale(layer: Layer, inputs: Array | None, outputs: Array | None, copy: Copy) -> None:
    twin, operands = copy.ops[layer.op], list(copy.ops[layer.op].operands)
    by_row = np.ones(layer.outputs, np.float32) if outputs is None else outputs

    def rescaled(_: Array) -> Array:
        columns = np.ones(1, np.float32) if inputs is None else by_column(layer, inputs)
        factors: Array = by_row[:, None] / columns
        return layer.shaped(layer.matrix() * factors)

    weights = derive(rescaled, rescaled, [layer.weights], F32, layer.weights.shape)
    operands[WEIGHTS] = tfl.DIALECT.make_constant(weights)
    if operands[-1].element is not ABSENT:
        operands[-1] = tfl.DIALECT.make_constant(dense(layer.bias() * by_row))
    copy.set_operands(twin, operands)
