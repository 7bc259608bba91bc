"""Expressing an op in those that an older runtime has."""

import math

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.activation import relu_0_to_1
from tflower.dialects.tfl.convolution import is_grouped
from tflower.dialects.tfl.elementwise import select
from tflower.dialects.tfl.runtime import reaches_before, targeting
from tflower.ir import Const, Dense, Operation, Val, Value, is_static, one_of
from tflower.ir.types import ABSENT, F32, I32
from tflower.kernels.activation import GELU_CUBIC
from tflower.passes.tfl.activation import PLAIN
from tflower.passes.tfl.broadcasting import with_expanded_operands
from tflower.passes.tfl.rebuilding import rebuild, reshape_to, sizes_of, tiled_to, with_operand
from tflower.passes.tfl.target import rejection
from tflower.rewrite import Replacement, RuleSet

fitting = RuleSet(tfl.DIALECT)

_MOST_GROUPS = 64
# Abramowitz and Stegun's formula 7.1.26, highest power first. It is within 1.5e-7 of erfc.
_ERFC_SERIES = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)
_ERFC_SCALE = 0.3275911
_END_OF_TAIL = 20.0


def _is_too_new(op: Operation) -> bool:
    """Whether current LiteRT runs the op, but the chosen runtime does not."""
    if rejection(op) is None:
        return False
    with targeting(None):
        return rejection(op) is None


@fitting(tfl.fully_connected(Val.x, Val.weights, Val.bias, keep_num_dims=True), opaque=True)
def multiply_rows(op: Operation, x: Value, weights: Value, bias: Value) -> Replacement:
    if not x.shape or not is_static(weights.shape) or len(op.results) > 1:
        return None
    outputs, inputs = weights.shape
    is_too_high = len(x.shape) > tfl.fully_connected.max_rank
    if not inputs or x.shape[-1] != inputs or not (is_too_high or reaches_before("2.0")):
        return None
    rows = tfl.reshape(x, [-1, inputs]) if is_too_high else x
    product = rebuild(op, rows, weights, bias, keep_num_dims=False)
    return reshape_to(product, [*sizes_of(x)[:-1], outputs])


@fitting(tfl.conv_2d(Val.x, Const.weights, Const.bias))
def convolve_each_group(op: Operation, x: Value, weights: Dense, bias: Dense) -> Replacement:
    if not (_is_too_new(op) and is_grouped(op) and x.shape and isinstance(x.shape[3], int)):
        return None
    groups = x.shape[3] // weights.shape[3]
    if groups > _MOST_GROUPS:
        return None
    parts = zip(
        tfl.split.build([3, x], {"num_splits": groups}).results,
        np.split(weights.array(), groups),
        np.split(bias.array(), groups),
        strict=True,
    )
    return tfl.concatenation(*(op.rebuild(*part) for part in parts), axis=3)


@fitting(tfl.transpose_conv)
def finish_transposed_convolution_apart(op: Operation, bias: Value) -> Replacement:
    """The activation came later than the bias, and the bias later than the op."""
    if not _is_too_new(op):
        return None
    if activation := tfl.FUSIBLE.get(op.attrs["fused_activation_function"]):
        return activation(op.rebuild(*op.operands, **PLAIN))
    return None if bias.element is ABSENT else op.rebuild(*op.operands[:3], None) + bias


@fitting(tfl.broadcast_to, opaque=True)
def broadcast_by_tiling(op: Operation, x: Value) -> Replacement:
    shape = op.result.shape
    if not (_is_too_new(op) and is_static(x.shape) and is_static(shape)) or 0 in shape + x.shape:
        return None
    return tiled_to(x, shape)


@fitting(tfl.select_v2, opaque=True)
def select_without_broadcasting(op: Operation) -> Replacement:
    if not _is_too_new(op):
        return None
    if all(operand.has_shape_of(op.result) for operand in op.operands):
        result = Value(op.result.element, op.result.shape)
        return select.build(op.operands, results=[result]).result
    return with_expanded_operands(op) if is_static(op.result.shape) else None


@fitting(one_of(tfl.pad, tfl.padv2)(), opaque=True)
def cast_paddings(op: Operation, paddings: Value) -> Replacement:
    if paddings.element is I32 or not _is_too_new(op):
        return None
    return with_operand(op, 1, tfl.cast(paddings, element=I32))


@fitting(tfl.reduce_all)
def reduce_all_as_none_false(op: Operation) -> Replacement:
    if not _is_too_new(op):
        return None
    x, axes = op.operands
    return tfl.logical_not(tfl.reduce_any(tfl.logical_not(x), axes, **op.attrs))


@fitting(tfl.sign)
def select_sign(op: Operation, x: Value) -> Replacement:
    if x.element not in (F32, I32) or not _is_too_new(op):
        return None
    return tfl.select_v2(tfl.greater(x, 0), 1, tfl.select_v2(tfl.less(x, 0), -1, x))


def _normal_tail(a: Value) -> Value:
    """The chance that a standard normal number is above `a`, which is not negative."""
    t = 1.0 / (a * (_ERFC_SCALE / math.sqrt(2)) + 1.0)
    series = t * (_ERFC_SERIES[0] / 2)
    for coefficient in _ERFC_SERIES[1:]:
        series = (series + coefficient / 2) * t
    return series * tfl.exp(a * a * -0.5)


@fitting(tfl.gelu)
def spell_out_gelu(op: Operation, x: Value, approximate: bool) -> Replacement:
    return gelu_by_arithmetic(x, approximate) if x.element is F32 and _is_too_new(op) else None


def gelu_by_arithmetic(x: Value, approximate: bool) -> Value:
    if not approximate:
        distance = tfl.minimum(tfl.abs_(x), _END_OF_TAIL)
        return tfl.relu(x) - distance * _normal_tail(distance)
    inner = (x * x * GELU_CUBIC + 1.0) * x * math.sqrt(2 / math.pi)
    return (tfl.tanh(inner) + 1.0) * 0.5 * x


@fitting(tfl.hard_swish)
def spell_out_hard_swish(op: Operation, x: Value) -> Replacement:
    return tfl.relu6(x + 3.0) / 6.0 * x if x.element is F32 and _is_too_new(op) else None


@fitting(relu_0_to_1)
def clamp_by_minimum(op: Operation, x: Value) -> Replacement:
    return tfl.minimum(tfl.relu(x), 1.0) if x.element is F32 and _is_too_new(op) else None
