"""The weights and biases of layers that compute in integers."""

from collections.abc import Collection

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Array, Dense, Value, dense
from tflower.ir.types import ABSENT, I8, I32, I64, QuantizedType
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.layers import Grid, Layer, Rounded, layer_of, scales_for
from tflower.passes.quantize.nodes import Node, Role
from tflower.passes.quantize.parameters import held_by, parameters_of, stored_constant, symmetric

_BIASES = {8: (I32, 2.0**30), 16: (I64, 2.0**44)}
"""The type, and the largest magnitude that leaves room for the sum of the products."""
_LEAST_MULTIPLIER = 2.0**-22
"""So that 32 bits hold every sum that an 8-bit result can show."""


def only_moves(node: Node) -> bool:
    return node.role is Role.OP and node.shares_scale and len(node.uses) == 1


class LayerConstants:
    def __init__(self, knowledge: Knowledge, nodes: Collection[Node]) -> None:
        self._knowledge = knowledge
        looked_up = {node.uses[0].value.constant for node in nodes if only_moves(node)}
        layers = filter(None, (layer_of(node.op) for node in nodes))
        self._tables = {layer.weights: layer for layer in layers if layer.weights in looked_up}
        self._scales: dict[tuple[Dense, int, bool], Array] = {}
        self._stored: dict[Dense, Dense] = {}

    def scales(self, layer: Layer) -> Array:
        by_channel = layer.has_channel_scales and layer.weights not in self._tables
        key = layer.weights, layer.declared.axis, by_channel
        if key not in self._scales:
            self._scales[key] = scales_for(layer.matrix(), by_channel)
        return self._scales[key]

    def type_of_table(self, table: Dense | None) -> QuantizedType | None:
        """An embedding that is a layer's weights too gets their type, and so is stored once."""
        layer = table and self._tables.get(table)
        return symmetric(I8, self.scales(layer).ravel(), 0) if layer else None

    def of(
        self, layer: Layer, x: QuantizedType, y: QuantizedType, bits: int
    ) -> tuple[Value, Value | None]:
        """The weights and the bias. A scale is widened where the bias would not fit otherwise."""
        scales = self.scales(layer)
        levels, shift = self._rounded(layer, Grid(scales))
        (x_scale, _), (y_scale, _) = parameters_of(x), parameters_of(y)
        bias = layer.bias().astype(float) + (0 if shift is None else shift)
        bias = _within_reach(bias, levels, scales, x, y)
        storage, largest = _BIASES[bits]
        least = np.maximum(abs(bias) / largest, _LEAST_MULTIPLIER * y_scale)[:, None] / x_scale
        least = least if len(scales) > 1 else least.max(keepdims=True)
        if (least > scales).any():
            wider = np.maximum(scales, least).astype(np.float32)
            levels, scales = Grid(wider).nearest(levels * scales), wider
        weights = self._weights(layer, levels, scales)
        if _does_without_bias(layer, bits) and not bias.any():
            return weights, None
        steps = (scales.ravel().astype(float) * x_scale).astype(np.float32)
        stored = dense(np.rint(bias / steps), storage)
        return weights, stored_constant(stored, symmetric(storage, steps, 0))

    def _rounded(self, layer: Layer, grid: Grid) -> Rounded:
        if layer.weights in self._tables:
            return Rounded(grid.nearest(layer.matrix()))
        return self._knowledge.rounded(layer, grid)

    def _weights(self, layer: Layer, levels: Array, scales: Array) -> Value:
        """The steps of an unrolled loop share one array."""
        shaped, stored = layer.shaped(levels), self._stored.get(layer.weights)
        if stored is None or not np.array_equal(stored.array(), shaped):
            stored = self._stored[layer.weights] = dense(shaped)
        return stored_constant(stored, symmetric(I8, scales.ravel(), layer.declared.axis))


def _does_without_bias(layer: Layer, bits: int) -> bool:
    """In 16 bits, it is the bias that makes FULLY_CONNECTED add up in 64."""
    if layer.op.operands[-1].element is not ABSENT:
        return False
    definition = layer.op.definition
    return definition is tfl.transpose_conv or (definition is tfl.fully_connected and bits == 8)


def _within_reach(
    bias: Array, levels: Array, scales: Array, x: QuantizedType, y: QuantizedType
) -> Array:
    """A bias that saturates its channel for any input, such as a mask of -1e9, is cut down to one
    that still does. The kernels would overflow on the rest.
    """
    shown = held_by(y).width
    if abs(bias).max() <= shown:
        return bias
    reach = shown + abs(levels).sum(1, dtype=float) * scales[:, 0] * max(map(abs, held_by(x)))
    return np.asarray(np.clip(bias, -reach, reach))
