"""Lowering convolutions."""

import numpy as np

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import RunTimeSize, multiply, reshape_to, sizes_of, vector_of
from tflower.dialects.tfl.convolution import MOST_DEPTHWISE_CHANNELS, is_too_wide
from tflower.ir import Dense, Operation, Value, dense, is_static
from tflower.ir.sizes import differ
from tflower.kernels.checks import of_rank
from tflower.passes.tf.windows import (
    filter_shape,
    run_in_nhwc,
    sweeps,
    transposed_groups,
    window_for,
    with_borders,
)
from tflower.passes.tf_to_tfl.direct import build_builtin
from tflower.passes.tf_to_tfl.layout import explicit_borders, stride_attributes, window_attributes
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

prepare(tf.Conv2D, tf.DepthwiseConv2dNative, tf.Conv2DBackpropInput)(run_in_nhwc)
prepare(tf.Conv3D, tf.Conv3DBackpropInputV2)(run_in_nhwc)


@prepare(tf.Conv2D, tf.DepthwiseConv2dNative)
def pad_before_convolving(op: Operation, x: Value, weights: Value) -> Replacement:
    borders = explicit_borders(window_for(op))
    if borders is None:
        return None
    return op.rebuild(tf.Pad(x, borders), weights, padding="VALID", explicit_paddings=())


@prepare(tf.Conv2D, tf.DepthwiseConv2dNative)
def pad_for_a_wide_window(op: Operation, x: Value, weights: Value) -> Replacement:
    window, taps = window_for(op), of_rank(weights, 4, "filter")[:2]
    if not (is_static(taps) and is_too_wide(window, taps)):
        return None
    borders = [sweep.border for sweep in sweeps(window, sizes_of(x), taps)]
    return op.rebuild(with_borders(x, borders), weights, padding="VALID")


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


def _fits_transpose_conv(op: Operation) -> bool:
    return window_for(op).dilations == (1, 1) and transposed_groups(op) == 1


@prepare(tf.Conv2DBackpropInput)
def crop_after_transposed_conv(
    op: Operation, sizes: Value, weights: Value, x: Value
) -> Replacement:
    borders = explicit_borders(window_for(op))
    if borders is None or not _fits_transpose_conv(op):
        return None
    padded = sizes + list(map(sum, borders))
    whole = op.rebuild(padded, weights, x, padding="VALID", explicit_paddings=())
    return tf.Slice(whole, [before for before, _ in borders], sizes)


@prepare(tf.Conv2D)
def multiply_patches_of_integers(
    op: Operation, x: Value, weights: Value, padding: str
) -> Replacement:
    """The integer kernels are for quantized values."""
    if not x.element.is_integer or of_rank(x, 4, "input")[3] != filter_shape(weights)[2]:
        return None
    *taps, _, outputs = filter_shape(weights)
    window = {"strides": op.attrs["strides"], "rates": op.attrs["dilations"], "padding": padding}
    patches = tf.ExtractImagePatches(x, ksizes=(1, *taps, 1), **window)
    return tf.Sum(tf.ExpandDims(patches, 4) * tf.Reshape(weights, [-1, outputs]), [3])


@prepare(tf.Conv3D)
def groups_in_two_dimensions(op: Operation, x: Value, weights: Value) -> Replacement:
    """CONV_3D has no groups. The frames that a window meets go beside each channel instead."""
    given = of_rank(x, 5, "input")[4], of_rank(weights, 5, "filter")[3]
    if not differ(*given):
        return None
    *taps, inputs, outputs = filter_shape(weights)
    batch, _, height, width, channels = sizes = sizes_of(x)
    deep, *flat = sweeps(window_for(op), sizes, taps)
    frames = tf.GatherV2(with_borders(x, [deep.border, (0, 0), (0, 0)]), deep.places(), 1)
    images = multiply([batch, deep.stops])
    frames = reshape_to(frames, [images, deep.taps, height, width, channels])
    stacked = tf.Transpose(frames, [0, 2, 3, 4, 1])
    result = tf.Conv2D(
        reshape_to(stacked, [images, height, width, multiply([channels, deep.taps])]),
        tf.Reshape(
            tf.Transpose(weights, [1, 2, 3, 0, 4]), [*taps[1:], inputs * deep.taps, outputs]
        ),
        strides=(1, *op.attrs["strides"][2:]),
        dilations=(1, *op.attrs["dilations"][2:]),
        padding=op.attrs["padding"],
    )
    return reshape_to(result, [batch, deep.stops, *(sweep.stops for sweep in flat), outputs])


def _rearranged(weights: Value, order: tuple[int, ...]) -> Value | Dense:
    return (
        tf.Transpose(weights, order)
        if weights.constant is None
        else weights.constant.transpose(order)
    )


def _zero_bias(weights: Value, channels: RunTimeSize) -> Value | Dense:
    if isinstance(channels, Value):
        return tf.Fill(vector_of([channels]), dense(0, weights.element))
    return dense(np.broadcast_to(np.zeros((), weights.element.dtype), channels))


@legalize(tf.Conv2D)
def lower_conv(op: Operation, x: Value, weights: Value) -> Replacement:
    bias, attrs = _zero_bias(weights, sizes_of(weights)[3]), window_attributes(window_for(op))
    return tfl.conv_2d(x, _rearranged(weights, (3, 0, 1, 2)), bias, **attrs)


@legalize(tf.DepthwiseConv2dNative)
def lower_depthwise_conv(op: Operation, x: Value, weights: Value) -> Replacement:
    height, width, channels, multiplier = sizes_of(weights)
    if not isinstance(multiplier, int):
        raise Unsupported("the last size of its filter is not static")
    outputs = multiply([channels, multiplier])
    flat = reshape_to(weights, [1, height, width, outputs])
    bias, attrs = _zero_bias(weights, outputs), window_attributes(window_for(op))
    if isinstance(outputs, int) and outputs > MOST_DEPTHWISE_CHANNELS:
        return tfl.conv_2d(x, _rearranged(flat, (3, 1, 2, 0)), bias, **attrs)
    return tfl.depthwise_conv_2d(x, flat, bias, depth_multiplier=multiplier, **attrs)


@legalize(tf.Conv2DBackpropInput)
def lower_transposed_conv(op: Operation, sizes: Value, weights: Value, x: Value) -> Replacement:
    if not _fits_transpose_conv(op):
        return None
    window = window_for(op)
    operands = sizes, _rearranged(weights, (2, 0, 1, 3)), x, None
    return build_builtin(tfl.transpose_conv, *operands, **stride_attributes(window)).results


@legalize(tf.Conv3D)
def lower_conv_3d(op: Operation, x: Value, weights: Value) -> Replacement:
    return tfl.conv_3d(x, weights, None, **window_attributes(window_for(op)))


@legalize(tf.Conv3DBackpropInputV2)
def lower_transposed_conv_3d(op: Operation) -> Replacement:
    if transposed_groups(op) > 1:
        return None
    attrs = window_attributes(window_for(op))
    return build_builtin(tfl.conv_3d_transpose, *op.operands, None, **attrs).results
