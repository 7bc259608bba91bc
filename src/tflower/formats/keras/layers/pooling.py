"""Pooling over windows, over whole images, and to a given size."""

from functools import partial

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.errors import Unsupported
from tflower.formats.keras.building import (
    channels_as,
    channels_last,
    check_table,
    constant,
    fixed_size,
    is_channels_first,
    per_axis,
    rank_of,
    where,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import inexact
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.convolution import (
    PerAxis,
    at_least_2d,
    padding_attribute,
    window_attribute,
    with_rank_of,
)
from tflower.ir import Value
from tflower.ir.types import BOOL


def pool(x: Value, is_max: bool, size: PerAxis, strides: PerAxis | None, padding: str) -> Value:
    """Of an input whose channels are last."""
    in_2d, in_3d = (tf.MaxPool, tf.MaxPool3D) if is_max else (tf.AvgPool, tf.AvgPool3D)
    y = (in_3d if rank_of(x) == 5 else in_2d)(
        at_least_2d(x),
        ksize=window_attribute(x, size),
        strides=window_attribute(x, strides or size),
        padding=padding_attribute(padding),
    )
    return with_rank_of(x, y)


def pool_adaptively(x: Value, is_max: bool, output_size: PerAxis) -> Value:
    """Window i of n covers floor(i * length / n) up to ceil((i + 1) * length / n)."""
    if not (is_max or x.element.is_float):
        raise Unsupported("it averages integers; cast them")
    counts = per_axis(output_size, rank_of(x) - 2)
    lengths = [fixed_size(x, axis) for axis in range(1, rank_of(x) - 1)]
    sizes, remainders = zip(*map(divmod, lengths, counts), strict=True)
    if not any(remainders):
        return pool(x, is_max, sizes, sizes, "valid")
    for axis, (length, count) in enumerate(zip(lengths, counts, strict=True), 1):
        check_table(count, length // count + 2)
        places = np.arange(count)[:, None]
        starts, ends = places * length // count, -(-(places + 1) * length // count)
        covered = starts + np.arange((ends - starts).max())
        windows = tf.GatherV2(x, np.minimum(covered, ends - 1).astype(np.int32), axis)
        shares = np.expand_dims(
            (covered < ends) / (ends - starts), tuple(range(axis - rank_of(x) + 1, 0))
        )
        if is_max:
            x = tf.Max(windows, axis + 1)
        else:
            x = tf.Sum(windows * constant(shares, x.element), axis + 1)
    return x


def _windowed(
    _: Call,
    inputs: Value,
    *,
    pool_size: PerAxis,
    strides: PerAxis | None,
    padding: str,
    data_format: str | None = None,
    is_max: bool = False,
) -> Value:
    y = pool(channels_last(inputs, data_format), is_max, pool_size, strides, padding)
    return channels_as(y, data_format)


def _adaptive(
    _: Call, inputs: Value, *, output_size: PerAxis, data_format: str, is_max: bool = False
) -> Value:
    y = pool_adaptively(channels_last(inputs, data_format), is_max, output_size)
    return channels_as(y, data_format)


def _global(
    call: Call,
    inputs: Value,
    *,
    data_format: str | None = None,
    keepdims: bool = False,
    is_max: bool = False,
) -> Value:
    x = channels_last(inputs if is_max else inexact(call, inputs), data_format)
    y = (tf.Max if is_max else tf.Mean)(x, list(range(1, rank_of(x) - 1)), keep_dims=keepdims)
    return channels_as(y, data_format) if keepdims else y


@layer("GlobalAveragePooling1D")
def _average_of_steps(
    call: Call,
    inputs: Value,
    mask: Value | None = None,
    *,
    data_format: str | None = None,
    keepdims: bool = False,
) -> Value:
    if mask is None:
        return _global(call, inputs, data_format=data_format, keepdims=keepdims)
    if not inputs.element.is_float:
        raise Unsupported("it is given integers with a mask; cast them")
    steps, channels = (2, 1) if is_channels_first(data_format) else (1, 2)
    kept = tf.ExpandDims(cast_to(mask, BOOL) if call.generation == 3 else mask, channels)
    weights = cast_to(kept, inputs.element)
    terms = where(kept, inputs, 0) if call.generation == 3 else inputs * weights
    return tf.Sum(terms, steps, keep_dims=keepdims) / tf.Sum(weights, steps, keep_dims=keepdims)


layer("AveragePooling1D AveragePooling2D AveragePooling3D")(_windowed)
layer("MaxPooling1D MaxPooling2D MaxPooling3D")(partial(_windowed, is_max=True))
layer("GlobalAveragePooling2D GlobalAveragePooling3D")(_global)
layer("GlobalMaxPooling1D GlobalMaxPooling2D GlobalMaxPooling3D")(partial(_global, is_max=True))
layer("AdaptiveAveragePooling1D AdaptiveAveragePooling2D AdaptiveAveragePooling3D")(_adaptive)
layer("AdaptiveMaxPooling1D AdaptiveMaxPooling2D AdaptiveMaxPooling3D")(
    partial(_adaptive, is_max=True)
)
