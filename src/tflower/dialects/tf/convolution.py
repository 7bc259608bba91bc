"""Two-dimensional convolutions. Filters are HWIO, whatever the data format."""

from typing import Any

import numpy as np

from tflower.dialects.tf.devices import Gpus
from tflower.dialects.tf.layout import (
    Layout,
    array_as_nhwc,
    array_from_nhwc,
    as_nhwc,
    declare_with_layout,
    fastest_for_cudnn,
    from_nhwc,
    spatial_window,
    window_of,
)
from tflower.ir import UNKNOWN, Array, Inferred, OpDef, Operation, Semantics, Shape, Value
from tflower.ir.types import F16, F32
from tflower.kernels import convolution as k
from tflower.kernels.checks import as_shape, equal_size, indices, of_rank, require, same_element


def _convolved(x: Value, weights: Shape, data_format: str, **attrs: Any) -> Shape:
    image = as_nhwc(of_rank(x, 4, "input"), data_format)
    window = spatial_window(data_format=data_format, **attrs)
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
    image, taps = as_nhwc(of_rank(x, 4, "input"), layout), of_rank(weights, 4, "filter")
    wanted, window = as_nhwc(as_shape(indices(sizes, 4)), layout), spatial_window(**attrs)
    if all(size is UNKNOWN for size in wanted):  # Whether the rest fits is for the run to tell.
        return same_element(x, weights), wanted
    shape = k.transposed_convolution_shape(image, taps, wanted, window)
    return same_element(x, weights), from_nhwc(shape, layout)


def _backprop(sizes: Array, weights: Array, x: Array, **attrs: Any) -> Array:
    layout = attrs["data_format"]
    wanted = sizes[list(as_nhwc(range(4), layout))]
    result = k.convolve_transposed(array_as_nhwc(x, layout), weights, wanted, window_of(**attrs))
    return array_from_nhwc(result, layout)


def _infer_filter_gradient(x: Value, sizes: Value, gradient: Value, **attrs: Any) -> Inferred:
    of_rank(x, 4, "input")
    of_rank(gradient, 4, "gradient")
    as_nhwc(range(4), attrs["data_format"])
    spatial_window(**attrs)
    return same_element(x, gradient), as_shape(indices(sizes, 4))


def _filter_gradient(x: Array, sizes: Array, gradient: Array, **attrs: Any) -> Array:
    image, slopes = (array_as_nhwc(a, attrs["data_format"]).astype(float) for a in (x, gradient))
    shape, window = tuple(sizes.tolist()), window_of(**attrs)
    fits = k.convolution_shape(image.shape, shape, window) == slopes.shape
    require(fits and shape[2] == image.shape[3], "its filter does not fit its input and gradient")
    views = window.views(image, shape[:2]).values()
    return np.stack([np.einsum("nhwi,nhwo->io", view, slopes) for view in views]).reshape(shape)


def _fastest_conv(op: Operation, gpus: Gpus) -> str | None:
    """A plain 1x1 convolution is a matrix product in NHWC."""
    x, weights = op.operands
    if fastest_for_cudnn(op, gpus) == "NHWC":
        return "NHWC"
    if x.element not in (F16, F32) or weights.shape is None:
        return None
    is_product = {*weights.shape[:2], *op.attrs["strides"], *op.attrs["dilations"]} == {1}
    return "NHWC" if is_product else "NCHW"


def _convolution(name: str, operands: str, semantics: Semantics, layout: Layout) -> OpDef:
    return declare_with_layout(
        name,
        operands,
        semantics,
        layout,
        strides=tuple,
        padding=str,
        explicit_paddings=(),
        dilations=(1, 1, 1, 1),
    )


Conv2D = _convolution(
    "Conv2D", "x weights", Semantics(_infer_conv, _conv), Layout(fastest=_fastest_conv)
)
DepthwiseConv2dNative = _convolution(
    "DepthwiseConv2dNative", "x weights", Semantics(_infer_depthwise, _depthwise), Layout()
)
Conv2DBackpropInput = _convolution(
    "Conv2DBackpropInput",
    "sizes weights x",
    Semantics(_infer_backprop, _backprop),
    Layout(vectors="sizes", fastest=fastest_for_cudnn),
)
Conv2DBackpropFilter = _convolution(
    "Conv2DBackpropFilter",
    "x sizes gradient",
    Semantics(_infer_filter_gradient, _filter_gradient),
    Layout(images="x gradient", results=(), fastest=fastest_for_cudnn),
)
