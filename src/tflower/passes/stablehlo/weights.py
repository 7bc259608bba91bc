"""Folding what is constant for each feature into the weights and the bias of the layer before."""

from typing import NamedTuple

import numpy as np

from tflower.dialects import stablehlo
from tflower.ir import Array, Dense, Operation, Val, Value, one_of
from tflower.ir.types import F32
from tflower.passes.constants import is_small, reciprocal, scales_safely
from tflower.passes.stablehlo.barriers import ROUNDING
from tflower.passes.stablehlo.building import broadcast
from tflower.passes.stablehlo.sizes import extents_of, scalar
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(stablehlo.DIALECT)


class _Layer(NamedTuple):
    """`op` plus `bias`. The features lie along `axis`, and along `weights_axis` of the weights."""

    op: Operation
    weights: Dense
    axis: int
    weights_axis: int
    bias: Array | None = None

    def per_feature(self, value: Value) -> Array | None:
        """The number for each feature, if `value` is constant and varies along no other axis."""
        count = self.weights.shape[self.weights_axis]
        spread = value.defined_by(stablehlo.broadcast_in_dim, stablehlo.dynamic_broadcast_in_dim)
        source = spread.operands[0].constant if spread else value.constant
        if source is None:
            return None
        if (number := source.splat()) is not None:
            return np.broadcast_to(number, count)
        axes = spread.attrs["broadcast_dimensions"] if spread else range(len(source.shape))
        varying = [axis for axis, size in zip(axes, source.shape, strict=True) if size != 1]
        return source.array().ravel() if varying == [self.axis] and is_small(source) else None

    def rebuilt(self, factors: Array | None, bias: Array | None) -> Value:
        result = self.op.result
        if factors is not None:
            trailing = len(self.weights.shape) - 1 - self.weights_axis
            scaled = self.weights.scaled(factors.reshape(-1, *[1] * trailing))
            twin = self.op.definition.build([self.op.operands[0], scaled], self.op.attrs)
            twin.location, twin.extra, result = self.op.location, self.op.extra, twin.result
        if bias is None:
            return result
        return result + broadcast(scalar(bias, F32), extents_of(result), [self.axis])


def _reads_only_size(op: Operation) -> bool:
    return op.definition is stablehlo.get_dimension_size


def _has_one_reader(value: Value) -> bool:
    """Of its elements. The sizes that a broadcast of a constant reads go when that is folded."""
    readers = [
        count
        for user, count in value.users.items()
        if not (_reads_only_size(user) or _is_only_measured(user))
    ]
    return readers == [1]


def _is_only_measured(op: Operation) -> bool:
    return len(op.results) == 1 and all(map(_reads_only_size, op.result.users))


def _bare_layer(value: Value) -> _Layer | None:
    op = value.defined_by(stablehlo.convolution, stablehlo.dot_general)
    if not (op and value.shape and _has_one_reader(value)):
        return None
    weights = op.operands[1].constant
    if weights is None or {weights.element, value.element} != {F32}:
        return None
    if op.definition is stablehlo.convolution:
        dims = op.attrs["dimension_numbers"]
        return _Layer(op, weights, dims.result[-1], dims.kernel[-1])
    dims = op.attrs["dot_dimension_numbers"]
    shared = dims.rhs_batching_dimensions + dims.rhs_contracting_dimensions
    own = [axis for axis in range(len(weights.shape)) if axis not in shared]
    return _Layer(op, weights, len(value.shape) - 1, own[-1]) if own else None


def _layer(value: Value) -> _Layer | None:
    total = value.defined_by(stablehlo.add, stablehlo.subtract)
    if not (total and _has_one_reader(value)):
        return _bare_layer(value)
    layer = _bare_layer(total.operands[0])
    bias = layer and layer.per_feature(total.operands[1])
    if layer is None or bias is None:
        return None
    return layer._replace(bias=bias if total.definition is stablehlo.add else -bias)


def _is_beside(layer: _Layer, op: Operation) -> bool:
    """Fusing across regions would move work into a loop."""
    return layer.op.parent is op.parent


@rules(one_of(stablehlo.multiply, stablehlo.divide)(Val.source, Val.by))
def fold_factor_into_weights(op: Operation, source: Value, by: Value) -> Replacement:
    """Weights that others use too would be copied."""
    layer = _layer(source)
    if not (layer and _is_beside(layer, op) and layer.op.operands[1].has_one_use):
        return None
    factors = layer.per_feature(by)
    if factors is not None and op.definition is stablehlo.divide:
        factors = None if ROUNDING.follows(op.result) else reciprocal(factors)
    if factors is None or not scales_safely(layer.weights, factors):
        return None
    with np.errstate(all="ignore"):
        bias = None if layer.bias is None else layer.bias * factors
    return layer.rebuilt(factors, bias) if bias is None or np.isfinite(bias).all() else None


@rules(one_of(stablehlo.add, stablehlo.subtract)(Val.source, Val.by))
def merge_biases(op: Operation, source: Value, by: Value) -> Replacement:
    layer = _layer(source)
    terms = layer and layer.per_feature(by)
    if layer is None or layer.bias is None or terms is None or not _is_beside(layer, op):
        return None
    with np.errstate(all="ignore"):
        bias = layer.bias + terms if op.definition is stablehlo.add else layer.bias - terms
    return layer.rebuilt(None, bias) if np.isfinite(bias).all() else None
