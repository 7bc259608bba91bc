"""Two-dimensional convolutions. Filters are HWIO, whatever the data format."""

from typing import Any

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.layout import array_as_nhwc, array_from_nhwc, as_nhwc, from_nhwc, window_of
from tflower.ir import Array, Inferred, OpDef, Semantics, Shape, Value
from tflower.kernels import convolution as k
from tflower.kernels.checks import as_shape, equal_size, indices, of_rank, same_element


def _convolved(x: Value, weights: Shape, data_format: str, **attrs: Any) -> Shape:
    image = as_nhwc(of_rank(x, 4, "input"), data_format)
    window = window_of(data_format=data_format, **attrs)
    return from_nhwc(k.convolution_shape(image, weights, window), data_format)


def _infer_conv(x: Value, weights: Value, **attrs: Any) -> Inferred:
    return same_element(x, weights), _convolved(x, of_rank(weights, 4, "filter"), **attrs)


def _conv(x: Array, weights: Array, **attrs: Any) -> Array:
    layout = attrs["data_format"]
    return array_from_nhwc(
        k.convolve(array_as_nhwc(x, layout), weights, window_of(**attrs)), layout
    )


def _infer_depthwise(x: Value, weights: Value, **attrs: Any) -> Inferred:
    height, width, channels, multiplier = of_rank(weights, 4, "filter")
    given = as_nhwc(of_rank(x, 4, "input"), attrs["data_format"])[3]
    equal_size(given, channels, "the channels of the input and the filter")
    grouped = (height, width, 1, channels * multiplier)
    return same_element(x, weights), _convolved(x, grouped, **attrs)


def _depthwise(x: Array, weights: Array, **attrs: Any) -> Array:
    return _conv(x, weights.reshape(*weights.shape[:2], 1, -1), **attrs)


def _infer_backprop(sizes: Value, weights: Value, x: Value, **attrs: Any) -> Inferred:
    layout = attrs["data_format"]
    shape = k.transposed_convolution_shape(
        as_nhwc(of_rank(x, 4, "input"), layout),
        of_rank(weights, 4, "filter"),
        as_nhwc(as_shape(indices(sizes, 4)), layout),
        window_of(**attrs),
    )
    return same_element(x, weights), from_nhwc(shape, layout)


def _backprop(sizes: Array, weights: Array, x: Array, **attrs: Any) -> Array:
    layout = attrs["data_format"]
    wanted = sizes[list(as_nhwc(range(4), layout))]
    result = k.convolve_transposed(array_as_nhwc(x, layout), weights, wanted, window_of(**attrs))
    return array_from_nhwc(result, layout)


def _convolution(name: str, operands: str, semantics: Semantics) -> OpDef:
    return declare(
        name,
        operands,
        semantics,
        strides=tuple,
        padding=str,
        explicit_paddings=(),
        data_format="NHWC",
        dilations=(1, 1, 1, 1),
    )


Conv2D = _convolution("Conv2D", "x weights", Semantics(_infer_conv, _conv))
DepthwiseConv2dNative = _convolution(
    "DepthwiseConv2dNative", "x weights", Semantics(_infer_depthwise, _depthwise)
)
Conv2DBackpropInput = _convolution(
    "Conv2DBackpropInput", "sizes weights x", Semantics(_infer_backprop, _backprop)
)
