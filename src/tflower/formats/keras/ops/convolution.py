"""Convolutions whose kernels are arguments, and pooling. They are built with channels last."""

from collections.abc import Callable
from typing import Any

from tflower.dialects import tf
from tflower.errors import Unsupported
from tflower.formats.keras.building import channels_as, channels_last, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.layers.convolution import (
    convolve,
    convolve_depthwise,
    convolve_transposed,
    padding_attribute,
)
from tflower.formats.keras.layers.pooling import pool, pool_adaptively
from tflower.formats.keras.nests import as_list, is_sequence
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.operands import alike, integers
from tflower.ir import Value

_KERNEL = {"filter": "kernel", "filters": "kernel", "depthwise_filter": "kernel"}
_WINDOW = {"stride": "strides", "dilations": "dilation_rate", "rate": "dilation_rate"}


def layout_of(data_format: str | None) -> str | None:
    """Keras's name for one such as `NCHW`."""
    if not data_format or not data_format.startswith("N"):
        return data_format
    return "channels_first" if data_format.startswith("NC") else "channels_last"


def _spatial(x: Value, given: Any, layout: str | None) -> Any:
    """TensorFlow takes one number, one for each spatial axis, or one for every axis."""
    numbers = as_list(1 if given is None else given)
    if len(numbers) == rank_of(x):
        outer = numbers.pop(0), numbers.pop(0 if layout == "channels_first" else -1)
        if outer != (1, 1):
            raise Unsupported("its window moves along the batch or the channels")
    return numbers[0] if len(numbers) == 1 else numbers


def _convolution(function: Callable[..., Value]) -> Any:
    def build(
        call: Call,
        x: Value,
        kernel: Any,
        pointwise_kernel: Any = None,
        strides: Any = 1,
        padding: Any = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
    ) -> Value:
        layout, (x, kernel) = layout_of(data_format), alike(call, x, kernel)
        if is_sequence(padding):
            x, padding = tf.Pad(x, integers(padding)), "valid"
        steps, gaps = (_spatial(x, given, layout) for given in (strides, dilation_rate))
        y = function(channels_last(x, layout), kernel, steps, padding, gaps)
        if pointwise_kernel is not None:
            y = convolve(y, alike(call, y, pointwise_kernel)[1])
        return channels_as(y, layout)

    return build


ops(
    _convolution,
    {
        "Conv nn.conv1d* nn.conv2d* nn.conv3d* nn.convolution* nn.atrous_conv2d": convolve,
        "DepthwiseConv SeparableConv nn.depthwise_conv2d* nn.separable_conv2d*": convolve_depthwise,
    },
    **_KERNEL,
    **_WINDOW,
    pointwise_filter="pointwise_kernel",
    use_cudnn_on_gpu="",
)


@op("ConvTranspose")
def _transposed(
    call: Call,
    x: Value,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    output_padding: Any = None,
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Value:
    x, kernel = alike(call, channels_last(x, data_format), kernel)
    y = convolve_transposed(x, kernel, strides, padding, dilation_rate, output_padding)
    return channels_as(y, data_format)


@op("nn.conv2d_transpose*", filter="filters")
def _transposed_to_shape(
    call: Call,
    x: Value,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: str = "SAME",
    data_format: str = "NHWC",
    dilations: Any = None,
) -> Value:
    def in_full(given: Any) -> tuple[int, ...]:
        pair = (as_list(_spatial(x, given, layout_of(data_format))) * 2)[:2]
        return (1, 1, *pair) if data_format == "NCHW" else (1, *pair, 1)

    return tf.Conv2DBackpropInput(
        integers(output_shape),
        *alike(call, filters, x),
        strides=in_full(strides),
        padding=padding_attribute(padding),
        data_format=data_format,
        dilations=in_full(dilations),
    )


def _pooling(is_max: bool) -> Any:
    def build(
        call: Call,
        x: Value,
        pool_size: Any,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
    ) -> Value:
        layout = layout_of(data_format)
        size = _spatial(x, pool_size, layout)
        steps = size if strides is None and call.generation == 3 else _spatial(x, strides, layout)
        return channels_as(pool(channels_last(x, layout), is_max, size, steps, padding), layout)

    return build


ops(
    _pooling,
    {
        "MaxPool nn.max_pool* nn.max_pool1d nn.max_pool2d nn.max_pool3d": True,
        "AveragePool nn.avg_pool* nn.avg_pool1d nn.avg_pool2d nn.avg_pool3d": False,
    },
    ksize="pool_size",
)
ops(
    lambda is_max: (
        lambda _, x, output_size, data_format=None: channels_as(
            pool_adaptively(channels_last(x, data_format), is_max, output_size), data_format
        )
    ),
    {"AdaptiveMaxPool": True, "AdaptiveAveragePool": False},
)


@op("nn.bias_add")
def _bias_add(call: Call, x: Value, bias: Any, data_format: str | None = None) -> Value:
    is_first = layout_of(data_format) == "channels_first"
    return tf.BiasAdd(*alike(call, x, bias), data_format="NCHW" if is_first else "NHWC")
