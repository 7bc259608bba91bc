"""Lowering convolutions."""

import math
from typing import Any

import numpy as np

from tflower.dialects import tf, tfl
from tflower.ir import Dense, Operation, Value, dense, is_static
from tflower.kernels.checks import of_rank
from tflower.passes.tf.windows import run_in_nhwc, window_for
from tflower.passes.tf_to_tfl.direct import build_builtin
from tflower.passes.tf_to_tfl.layout import explicit_borders, stride_attributes
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

prepare(tf.Conv2D, tf.DepthwiseConv2dNative, tf.Conv2DBackpropInput)(run_in_nhwc)


@prepare(tf.Conv2D, tf.DepthwiseConv2dNative)
def pad_before_convolving(op: Operation, x: Value, weights: Value) -> Replacement:
    borders = explicit_borders(window_for(op))
    if borders is None:
        return None
    return op.rebuild(tf.Pad(x, borders), weights, padding="VALID", explicit_paddings=())


@prepare(tf.Conv2D)
def group_per_channel_as_depthwise(op: Operation, x: Value, weights: Value) -> Replacement:
    channels = of_rank(x, 4, "input")[3]
    if not is_static(weights.shape) or not isinstance(channels, int):
        return None
    height, width, per_group, outputs = weights.shape
    if per_group != 1 or channels == 1:
        return None
    regrouped = tf.Reshape(weights, [height, width, channels, outputs // channels])
    return tf.DepthwiseConv2dNative(x, regrouped, **op.attrs)


@prepare(tf.Conv2DBackpropInput)
def crop_after_transposed_conv(
    op: Operation, sizes: Value, weights: Value, x: Value
) -> Replacement:
    borders = explicit_borders(window_for(op))
    if borders is None:
        return None
    padded = sizes + list(map(sum, borders))
    whole = op.rebuild(padded, weights, x, padding="VALID", explicit_paddings=())
    return tf.Slice(whole, [before for before, _ in borders], sizes)


@prepare(tf.Conv2DBackpropInput)
def dilate_transposed_filter(op: Operation, sizes: Value, weights: Value, x: Value) -> Replacement:
    """LiteRT's kernel has no dilation, so zeros go between the taps."""
    down, across = window_for(op).dilations
    if down == across == 1:
        return None
    height, width, *channels = _filter_shape(weights)
    taps = tf.Reshape(weights, [height, 1, width, 1, math.prod(channels)])
    spaced = tf.Pad(taps, [(0, 0), (0, down - 1), (0, 0), (0, across - 1), (0, 0)])
    grid = tf.Reshape(spaced, [height * down, width * across, *channels])
    extent = [(height - 1) * down + 1, (width - 1) * across + 1, *channels]
    return op.rebuild(sizes, tf.Slice(grid, [0] * 4, extent), x, dilations=(1, 1, 1, 1))


def _filter_shape(weights: Value) -> tuple[int, ...]:
    if not is_static(weights.shape):
        raise Unsupported("the shape of its filter is not static")
    return weights.shape


def _rearranged(weights: Value, order: tuple[int, ...]) -> Value | Dense:
    return (
        tf.Transpose(weights, order)
        if weights.constant is None
        else weights.constant.transpose(order)
    )


def _zero_bias(weights: Value, channels: int) -> Dense:
    return dense(np.broadcast_to(np.zeros((), weights.element.dtype), channels))


def _attributes(op: Operation) -> dict[str, Any]:
    window = window_for(op)
    height, width = window.dilations
    return stride_attributes(window) | {"dilation_h_factor": height, "dilation_w_factor": width}


@legalize(tf.Conv2D)
def lower_conv(op: Operation, x: Value, weights: Value) -> Replacement:
    bias = _zero_bias(weights, _filter_shape(weights)[3])
    return tfl.conv_2d(x, _rearranged(weights, (3, 0, 1, 2)), bias, **_attributes(op))


@legalize(tf.DepthwiseConv2dNative)
def lower_depthwise_conv(op: Operation, x: Value, weights: Value) -> Replacement:
    height, width, channels, multiplier = _filter_shape(weights)
    outputs = channels * multiplier
    flat = tf.Reshape(weights, [1, height, width, outputs])
    bias = _zero_bias(weights, outputs)
    return tfl.depthwise_conv_2d(x, flat, bias, depth_multiplier=multiplier, **_attributes(op))


@legalize(tf.Conv2DBackpropInput)
def lower_transposed_conv(op: Operation, sizes: Value, weights: Value, x: Value) -> Replacement:
    window = window_for(op)
    _filter_shape(weights)
    operands = sizes, _rearranged(weights, (2, 0, 1, 3)), x, None
    return build_builtin(tfl.transpose_conv, *operands, **stride_attributes(window)).results
