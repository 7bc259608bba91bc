"""Keras 2's convolutions whose weights differ from place to place."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from tflower.dialects import tf
from tflower.errors import Unsupported
from tflower.formats.keras.building import (
    check_table,
    choice,
    fixed_size,
    is_channels_first,
    rank_of,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.activation import Activation
from tflower.ir import Array, Value


def _windows(length: int, size: int, stride: int, padding: str) -> Array:
    """The positions that each window covers along one axis. With padding, some lie outside."""
    is_same = choice(padding, "valid same", "padding") == "same"
    check_table(length // stride, size)
    starts = np.arange(0, length if is_same else length - size + 1, stride) - is_same * (size // 2)
    return starts[:, None] + np.arange(size)


def _patches(shape: Sequence[int], windows: list[Array], is_first: bool) -> Array:
    """For each place, the positions in a flattened sample of all that its window covers."""
    channels = np.arange(shape[0] if is_first else shape[-1])[None]
    per_axis = [channels, *windows] if is_first else [*windows, channels]
    positions = np.zeros((1, 1), np.int32)
    for size, covered in zip(shape, per_axis, strict=True):
        positions = positions[:, None, :, None] * size + covered[None, :, None, :]
        positions = positions.reshape(len(positions) * len(covered), -1)
    return positions.astype(np.int32)


def _connections(lengths: Sequence[int], windows: list[Array]) -> Array:
    """Whether each input place, by row, is in the window of each output place, by column."""
    per_axis = [
        (np.arange(length)[:, None, None] == covered).any(-1)
        for length, covered in zip(lengths, windows, strict=True)
    ]
    return reduce(np.kron, per_axis)


@layer("LocallyConnected1D LocallyConnected2D", weights="kernel bias:use_bias")
def _locally_connected(
    call: Call,
    inputs: Value,
    *,
    filters: int,
    kernel_size: Sequence[int],
    strides: Sequence[int],
    padding: str,
    activation: Activation,
    use_bias: bool,
    data_format: str | None = None,
    implementation: int = 1,
) -> Value:
    is_first = is_channels_first(data_format)
    shape = [fixed_size(inputs, axis) for axis in range(1, rank_of(inputs))]
    channels, lengths = (shape[0], shape[1:]) if is_first else (shape[-1], shape[:-1])
    windows = [_windows(*axis, padding) for axis in zip(lengths, kernel_size, strides, strict=True)]
    places = [len(covered) for covered in windows]
    count, span = math.prod(places), math.prod(kernel_size) * channels
    x = tf.Reshape(call.floats(inputs), [-1, math.prod(shape)])
    result = [filters, *places] if is_first else [*places, filters]
    if implementation == 2:  # A weight for every pair of places, most of them unused.
        kernel, used = call.weight("kernel", *shape, *result), _connections(lengths, windows)
        sizes = [1, *lengths, 1, *places] if is_first else [*lengths, 1, *places, 1]
        kernel = kernel * used.reshape(sizes).astype(kernel.element.dtype)
        y = tf.MatMul(x, tf.Reshape(kernel, [math.prod(shape), -1]))
    elif implementation in (1, 3) and padding == "valid":
        if implementation == 1:
            kernel, axes = call.weight("kernel", count, span, filters), "pkf"
        else:
            sizes, axes = ([filters, count], "fpk") if is_first else ([count, filters], "pfk")
            kernel = tf.Reshape(call.weight("kernel", count * span * filters), [*sizes, span])
        patches = tf.GatherV2(x, _patches(shape, windows, is_first), 1)
        y = tf.Einsum(patches, kernel, equation=f"bpk,{axes}->b{'fp' if is_first else 'pf'}")
    else:
        raise Unsupported("this implementation is not supported with this padding")
    y = tf.Reshape(y, [-1, *result])
    # With channels first, Keras reshapes the bias and does not transpose it.
    return activation(y + tf.Reshape(call.weight("bias"), result) if use_bias else y)
