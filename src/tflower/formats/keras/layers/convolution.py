"""Convolutions in one, two and three dimensions. They are built with their channels last."""

from collections.abc import Sequence
from typing import TypeAlias

from tflower.dialects import tf
from tflower.dialects.tf.sizes import (
    RunTimeSize,
    multiply,
    ranked_shape,
    reshape_to,
    sizes_of,
    vector_of,
)
from tflower.errors import Unsupported
from tflower.formats.keras.building import (
    channels_as,
    channels_last,
    choice,
    fixed_size,
    per_axis,
    rank_of,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.activation import Activation
from tflower.ir import OpDef, Size, Value

PerAxis: TypeAlias = int | Sequence[int]


def _spatial_rank(x: Value) -> int:
    if rank_of(x) not in (3, 4, 5):
        raise Unsupported(f"it cannot take an input of rank {rank_of(x)}")
    return rank_of(x) - 2


def window_attribute(x: Value, value: PerAxis) -> tuple[int, ...]:
    """With the batch and the channels, and for one spatial axis with a second in front of it."""
    count = _spatial_rank(x)
    return (*[1] * (1 + (count == 1)), *per_axis(value, count), 1)


def padding_attribute(padding: str) -> str:
    return choice(padding.lower(), "valid same", "padding").upper()


def at_least_2d(x: Value) -> Value:
    return tf.ExpandDims(x, 1) if rank_of(x) == 3 else x


def with_rank_of(x: Value, y: Value) -> Value:
    """Undoes `at_least_2d(x)`."""
    return tf.Squeeze(y, squeeze_dims=(1,)) if rank_of(x) == 3 else y


def _slide(
    definition: OpDef, x: Value, kernel: Value, strides: PerAxis, padding: str, dilation: PerAxis
) -> Value:
    if padding == "causal":
        reach = per_axis(dilation, 1)[0] * (fixed_size(kernel, 0) - 1)
        x, padding = tf.Pad(x, [[0, 0], [reach, 0], [0, 0]]), "valid"
    y = definition(
        at_least_2d(x),
        tf.ExpandDims(kernel, 0) if rank_of(x) == 3 else kernel,
        strides=window_attribute(x, strides),
        padding=padding_attribute(padding),
        dilations=window_attribute(x, dilation),
    )
    return with_rank_of(x, y)


def convolve(
    x: Value, kernel: Value, strides: PerAxis = 1, padding: str = "valid", dilation: PerAxis = 1
) -> Value:
    """The kernel's shape tells the number of groups."""
    definition = tf.Conv3D if _spatial_rank(x) == 3 else tf.Conv2D
    return _slide(definition, x, kernel, strides, padding, dilation)


def convolve_depthwise(
    x: Value, kernel: Value, strides: PerAxis = 1, padding: str = "valid", dilation: PerAxis = 1
) -> Value:
    return _slide(tf.DepthwiseConv2dNative, x, kernel, strides, padding, dilation)


def convolve_transposed(
    x: Value,
    kernel: Value,
    strides: PerAxis = 1,
    padding: str = "valid",
    dilation: PerAxis = 1,
    output_padding: PerAxis | None = None,
) -> Value:
    count, is_same = _spatial_rank(x), padding_attribute(padding) == "SAME"
    batch, *lengths, _ = sizes_of(x)
    sizes: list[RunTimeSize] = [batch, *[1] * (count == 1)]
    for axis, stride in enumerate(per_axis(strides, count)):
        span = (fixed_size(kernel, axis) - 1) * per_axis(dilation, count)[axis] + 1
        if output_padding is None:
            extra = 0 if is_same else max(span - stride, 0)
        else:
            extra = (span % 2 if is_same else span) + per_axis(output_padding, count)[axis] - stride
        sizes.append(lengths[axis] * stride + extra)
    y = (tf.Conv3DBackpropInputV2 if count == 3 else tf.Conv2DBackpropInput)(
        vector_of([*sizes, fixed_size(kernel, -2)]),
        tf.ExpandDims(kernel, 0) if count == 1 else kernel,
        at_least_2d(x),
        strides=window_attribute(x, strides),
        padding=padding_attribute(padding),
        dilations=window_attribute(x, dilation),
    )
    return with_rank_of(x, y)


def require_unflipped(call: Call) -> None:
    if call.function.backend == "theano":
        raise Unsupported("it was trained with Theano, which flips its kernels")


def kernel_of(call: Call, name: str, x: Value, size: PerAxis, *channels: Size | None) -> Value:
    require_unflipped(call)
    return call.weight(name, *per_axis(size, _spatial_rank(x)), *channels)


def _with_bias(call: Call, y: Value, data_format: str | None) -> Value:
    if "bias" in call.layer.weights:
        y = y + call.weight("bias", ranked_shape(y)[-1])
    return channels_as(y, data_format)


@layer("Conv1D Conv2D Conv3D", weights="kernel bias:use_bias", ignores="use_bias")
def _convolution(
    call: Call,
    inputs: Value,
    *,
    filters: int,
    kernel_size: PerAxis,
    strides: PerAxis,
    padding: str,
    activation: Activation,
    dilation_rate: PerAxis = 1,
    data_format: str | None = None,
    groups: int = 1,
) -> Value:
    """Any axes before the spatial ones and the channels belong to the batch."""
    x, sizes = call.floats(inputs), sizes_of(inputs)
    batch = sizes[: 1 - len(call.stored("kernel").shape)]
    if batch[1:]:
        x = reshape_to(x, [multiply(batch), *sizes[len(batch) :]])
    x = channels_last(x, data_format)
    kernel = kernel_of(call, "kernel", x, kernel_size, fixed_size(x, -1) // groups, filters)
    y = _with_bias(call, convolve(x, kernel, strides, padding, dilation_rate), data_format)
    return activation(reshape_to(y, [*batch, *sizes_of(y)[1:]]) if batch[1:] else y)


@layer(
    "Conv1DTranspose Conv2DTranspose Conv3DTranspose",
    weights="kernel bias:use_bias",
    ignores="use_bias groups",
)
def _transposed(
    call: Call,
    inputs: Value,
    *,
    filters: int,
    kernel_size: PerAxis,
    strides: PerAxis,
    padding: str,
    activation: Activation,
    dilation_rate: PerAxis = 1,
    data_format: str | None = None,
    output_padding: PerAxis | None = None,
) -> Value:
    x = channels_last(call.floats(inputs), data_format)
    kernel = kernel_of(call, "kernel", x, kernel_size, filters, ranked_shape(x)[-1])
    y = convolve_transposed(x, kernel, strides, padding, dilation_rate, output_padding)
    return activation(_with_bias(call, y, data_format))


@layer(
    "DepthwiseConv1D DepthwiseConv2D",
    weights="depthwise_kernel bias:use_bias",
    ignores="use_bias groups",
)
@layer(
    "SeparableConv1D SeparableConv2D",
    weights="depthwise_kernel pointwise_kernel bias:use_bias",
    ignores="use_bias groups filters",
)
def _depthwise(
    call: Call,
    inputs: Value,
    *,
    depth_multiplier: int,
    kernel_size: PerAxis,
    strides: PerAxis,
    padding: str,
    activation: Activation,
    dilation_rate: PerAxis = 1,
    data_format: str | None = None,
) -> Value:
    x = channels_last(call.floats(inputs), data_format)
    channels = ranked_shape(x)[-1]
    kernel = kernel_of(call, "depthwise_kernel", x, kernel_size, channels, depth_multiplier)
    y = convolve_depthwise(x, kernel, strides, padding, dilation_rate)
    if "pointwise_kernel" in call.layer.weights:
        y = convolve(y, kernel_of(call, "pointwise_kernel", y, 1, ranked_shape(y)[-1], None))
    return activation(_with_bias(call, y, data_format))
