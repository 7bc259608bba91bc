"""How much noise each quantized op adds by itself, were its inputs exact."""

import math

import numpy as np

from tflower.ir import Value
from tflower.ir.types import QuantizedType
from tflower.passes.quantize.layers import layer_of
from tflower.passes.quantize.nodes import Node, Role
from tflower.passes.quantize.parameters import held_by, parameters_of
from tflower.quantization.fitting import Fit
from tflower.quantization.variants import Variant

_SAMPLED_ROWS = 32


def signal_to_noise(variant: Variant, fit: Fit | None) -> dict[Node, float]:
    """In decibels, for the nodes that add some. Without data, only weights are judged."""
    ratios = {}
    for node in variant.forms:
        share = _of_weights(node, fit) if fit else None
        share = variant.weight_noise.get(node, 0) if share is None else share
        moves = node.scheme and node.scheme.selects and len(node.uses) == 1
        if fit and node in variant.widths and node.role is not Role.TRAINED and not moves:
            shares = (_of_rounding(value, variant, node, fit) for value in node.values)
            share += max(shares, default=0)
        if share > 0:
            ratios[node] = -10 * math.log10(share)
    return ratios


def _of_rounding(value: Value, variant: Variant, node: Node, fit: Fit) -> float:
    assert variant.types
    element = variant.types.of_value(value, variant.widths[node])
    if not 0 < (power := fit.statistics.power(value)) < math.inf:
        return 0
    # What is finer than a step is lost, but no more than that.
    return min(
        (parameters_of(element)[0] ** 2 / 12 + _clipped(value, element, variant, node, fit))
        / power,
        1,
    )


def _clipped(value: Value, element: QuantizedType, variant: Variant, node: Node, fit: Fit) -> float:
    """The mean square of what is cut off, of the part that matters to its readers."""
    assert variant.types
    is_picked_from = all(reader.only_selects for reader in variant.graph.consumers[value])
    if is_picked_from or not (seen := fit.statistics.tensors.get(value)):
        return 0
    limits, held = variant.types.limits_of(value, variant.widths[node]), held_by(element)
    above = np.minimum(seen.highs, limits.high) - held.high
    below = held.low - np.maximum(seen.lows, limits.low)
    cut = np.maximum(np.maximum(above, below), 0)
    return float(np.square(cut, dtype=float).sum()) / (seen.rows * seen.channels)


def _of_weights(node: Node, fit: Fit) -> float | None:
    """On the inputs that the layer really gets, and for some of its outputs."""
    layer, moments = layer_of(node.op), fit.statistics.moments.get(node.op)
    if not (layer and moments and moments.is_usable() and node.op in fit.last_rounded):
        return None
    grid, (levels, shift) = fit.last_rounded[node.op]
    matrix, groups = layer.matrix(), moments.shape[0]
    stride = math.ceil(len(matrix) / groups / _SAMPLED_ROWS)
    products = moments.products / moments.rows if shift is None else moments.covariances()
    difference = matrix - levels * grid.steps(matrix.shape[1])
    rows = moments.in_blocks(difference.reshape(groups, -1, matrix.shape[1])[:, ::stride])
    noise = float((rows @ products * rows).sum()) / (groups * rows.shape[2])
    power = fit.statistics.power(node.op.result)
    return min(max(noise, 0) / power, 1) if power > 0 else None
