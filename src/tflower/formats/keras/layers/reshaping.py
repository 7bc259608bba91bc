"""Layers that only move, repeat, pad or crop elements."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import RunTimeSize, multiply, reshape_to, sizes_of, vector_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import (
    channels_as,
    channels_last,
    index,
    is_channels_first,
    per_axis,
    rank_of,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.convolution import PerAxis
from tflower.formats.keras.layers.preprocessing.resizing import as_resized, resize
from tflower.ir import Value

_LONGEST_TABLE = 1 << 14
"""More positions than this would swell the file, so they are computed."""


@layer("Flatten")
def flatten_samples(_: Call, inputs: Value, *, data_format: str | None = None) -> Value:
    x = channels_last(inputs, data_format) if rank_of(inputs) > 1 else inputs
    batch, *sizes = sizes_of(x)
    return reshape_to(x, [batch, multiply(sizes)])


@layer("Reshape")
def _reshape(_: Call, inputs: Value, *, target_shape: Sequence[int]) -> Value:
    return reshape_to(inputs, [sizes_of(inputs)[0], *target_shape])


@layer("Permute")
def _permute(_: Call, inputs: Value, *, dims: Sequence[int]) -> Value:
    return tf.Transpose(inputs, [0, *dims])


@layer("RepeatVector")
def _repeat_vector(_: Call, inputs: Value, *, n: int) -> Value:
    return tf.Tile(tf.ExpandDims(inputs, 1), [1, n, 1])


def _margins(x: Value, given: Any, data_format: str | None) -> list[tuple[int, ...]]:
    """A pair for every axis of `x`."""
    count = rank_of(x) - 2
    listed = [given] * count if isinstance(given, int) or count == 1 else given
    pairs = [per_axis(pair, 2) for pair in listed]
    return [(0, 0), (0, 0), *pairs] if is_channels_first(data_format) else [(0, 0), *pairs, (0, 0)]


@layer("ZeroPadding1D ZeroPadding2D ZeroPadding3D")
def _zero_padding(_: Call, inputs: Value, *, padding: Any, data_format: str | None = None) -> Value:
    x = channels_last(inputs, data_format)
    return channels_as(tf.Pad(x, _margins(x, padding, None)), data_format)


@layer("Cropping1D Cropping2D Cropping3D")
def _cropping(_: Call, inputs: Value, *, cropping: Any, data_format: str | None = None) -> Value:
    margins = _margins(inputs, cropping, data_format)
    return index(inputs, [slice(start or None, -end or None) for start, end in margins])


def repeat(x: Value, count: RunTimeSize, axis: int) -> Value:
    """Each element `count` times in a row, along an axis that is counted from the start."""
    length = sizes_of(x)[axis]
    if isinstance(length, int) and isinstance(count, int) and length * count <= _LONGEST_TABLE:
        return tf.GatherV2(x, np.arange(length, dtype=np.int32).repeat(count), axis)
    return tf.GatherV2(x, tf.FloorDiv(tf.Range(0, multiply([length, count]), 1), count), axis)


@layer("UpSampling1D UpSampling2D UpSampling3D")
def _up_sampling(
    call: Call,
    inputs: Value,
    *,
    size: PerAxis,
    data_format: str | None = None,
    interpolation: str = "nearest",
) -> Value:
    x = channels_last(inputs, data_format)
    factors = per_axis(size, rank_of(x) - 2)
    if (3,) <= call.version < (3, 2) and x is not inputs and interpolation != "nearest":
        raise Unsupported("with channels first, the Keras that saved it resized to a wrong size")
    if len(factors) == 2:
        lengths = [length * n for length, n in zip(sizes_of(x)[1:3], factors, strict=True)]
        if call.function.is_standalone and interpolation == "bilinear":  # No half-pixel centres.
            return channels_as(tf.ResizeBilinear(x, vector_of(lengths)), data_format)
        y = resize(x, vector_of(lengths), interpolation)
        if call.generation == 3 and not x.element.is_float:
            y = as_resized(call, y, x.element)
        return channels_as(y, data_format)
    for axis, factor in enumerate(factors, 1):
        x = repeat(x, factor, axis) if factor != 1 else x
    return channels_as(x, data_format)
