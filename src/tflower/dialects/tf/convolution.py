"""Convolutions. Filters are HWIO or DHWIO, whatever the data format."""

import math
from functools import partial
from typing import Any

import numpy as np

from tflower.dialects.tf.devices import Gpus
from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.layout import (
    CHANNELS_FIRST,
    CHANNELS_LAST,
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
from tflower.ir import UNKNOWN, Array, Inferred, OpDef, Operation, Semantics, Shape, Size, Value
from tflower.ir.types import F16, F32
from tflower.kernels import convolution as k
from tflower.kernels.checks import (
    as_shape,
    equal_size,
    index_entries,
    indices,
    of_rank,
    one_of_choices,
    require,
    same_element,
)


def _convolved(x: Value, weights: Shape, data_format: str, **attrs: Any) -> Shape:
    image = as_nhwc(of_rank(x, len(weights), "input"), data_format)
    window = spatial_window(data_format=data_format, **attrs)
    return from_nhwc(k.convolution_shape(image, weights, window), data_format)


def _infer_conv(rank: int, x: Value, weights: Value, **attrs: Any) -> Inferred:
    return same_element(x, weights), _convolved(x, of_rank(weights, rank, "filter"), **attrs)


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


def _wanted(sizes: list[Size], image: Shape, weights: Shape, data_format: str) -> Shape:
    """In NHWC. For an image, `sizes` may be only the height and the width."""
    if len(sizes) == 2:
        return as_shape((image[0], *sizes, weights[-2]))
    return as_nhwc(as_shape(sizes), data_format)


def _spread_back(sizes: Value, weights: Shape, x: Value, **attrs: Any) -> Shape:
    layout, rank = attrs["data_format"], len(weights)
    image, window = as_nhwc(of_rank(x, rank, "input"), layout), spatial_window(**attrs)
    count = 2 if rank == 4 and len(index_entries(sizes) or ()) == 2 else rank
    wanted = _wanted(indices(sizes, count), image, weights, layout)
    if all(size is UNKNOWN for size in wanted):  # Whether the rest fits is for the run to tell.
        return wanted
    return from_nhwc(k.transposed_convolution_shape(image, weights, wanted, window), layout)


def _infer_backprop(rank: int, sizes: Value, weights: Value, x: Value, **attrs: Any) -> Inferred:
    taps = of_rank(weights, rank, "filter")
    if isinstance(taps[-2], int):
        taps = _with_all_groups(taps, sizes, attrs["data_format"])
    return same_element(x, weights), _spread_back(sizes, taps, x, **attrs)


def _with_all_groups(taps: Shape, sizes: Value, data_format: str) -> Shape:
    """The shape of a filter without groups that would give the channels that `sizes` asks for."""
    entries = index_entries(sizes) or []
    channels = as_nhwc(entries, data_format)[-1] if len(entries) == len(taps) else UNKNOWN
    if not isinstance(channels, int):
        return taps
    k.check_groups(channels, taps)
    return (*taps[:-2], channels, taps[-1])


def _backprop(sizes: Array, weights: Array, x: Array, **attrs: Any) -> Array:
    layout, window = attrs["data_format"], window_of(**attrs)
    image = array_as_nhwc(x, layout)
    *outer, channels = _wanted(sizes.tolist(), image.shape, weights.shape, layout)
    assert isinstance(channels, int)
    k.check_groups(channels, weights.shape)
    groups, wanted = channels // weights.shape[-2], np.array([*outer, weights.shape[-2]])
    pairs = zip(np.split(image, groups, -1), np.split(weights, groups, -1), strict=True)
    parts = [k.convolve_transposed(part, taps, wanted, window) for part, taps in pairs]
    return array_from_nhwc(np.concatenate(parts, -1), layout)


def _infer_depthwise_backprop(sizes: Value, weights: Value, x: Value, **attrs: Any) -> Inferred:
    height, width, channels, multiplier = of_rank(weights, 4, "filter")
    indices(sizes, 4)
    taps = height, width, channels, channels * multiplier
    return same_element(x, weights), _spread_back(sizes, taps, x, **attrs)


def _depthwise_backprop(sizes: Array, weights: Array, x: Array, **attrs: Any) -> Array:
    return _backprop(sizes, weights.reshape(*weights.shape[:2], 1, -1), x, **attrs)


def with_one_batch_axis(
    rank: int, data_format: str, dilations: tuple[int, ...], **attrs: Any
) -> dict[str, Any]:
    """The attributes of a `Conv` whose filter has this rank, in the terms of `Conv2D`."""
    formats = {"CHANNELS_LAST": CHANNELS_LAST, "CHANNELS_FIRST": CHANNELS_FIRST}
    one_of_choices(data_format, formats, "data_format")
    require(rank in CHANNELS_LAST, "needs 2 or 3 spatial axes")
    same = {name: attrs[name] for name in ("strides", "padding", "explicit_paddings")}
    if rank == 5:  # TensorFlow has them only for images.
        del same["explicit_paddings"]
    return same | {"data_format": formats[data_format][rank], "dilations": dilations or (1,) * rank}


def _infer_any_conv(
    x: Value, weights: Value, batch_dims: int, groups: int, **given: Any
) -> Inferred:
    if x.shape is None or weights.shape is None:
        return same_element(x, weights), None
    attrs = with_one_batch_axis(len(weights.shape), **given)
    spatial = len(weights.shape) - 2
    require(
        0 <= batch_dims == len(x.shape) - spatial - 1, "its filter does not fit its input's rank"
    )
    one = Value(x.element, (1, *x.shape[batch_dims:]))
    channels = as_nhwc(one.shape or (), attrs["data_format"])[-1]
    equal_size(channels, weights.shape[-2] * groups, "the channels of the input and the filter")
    shape = _convolved(one, weights.shape, **attrs)
    return same_element(x, weights), (*x.shape[:batch_dims], *shape[1:])


def _any_conv(x: Array, weights: Array, batch_dims: int, **given: Any) -> Array:
    images = x.reshape(math.prod(x.shape[:batch_dims]), *x.shape[batch_dims:])
    result = _conv(images, weights, **with_one_batch_axis(weights.ndim, **given))
    return result.reshape(*x.shape[:batch_dims], *result.shape[1:])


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


_IN_3D: dict[str, Any] = {
    "strides": tuple,
    "padding": str,
    "dilations": (1,) * 5,
    "data_format": "NDHWC",
}

Conv2D = _convolution(
    "Conv2D", "x weights", Semantics(partial(_infer_conv, 4), _conv), Layout(fastest=_fastest_conv)
)
DepthwiseConv2dNative = _convolution(
    "DepthwiseConv2dNative", "x weights", Semantics(_infer_depthwise, _depthwise), Layout()
)
Conv2DBackpropInput = _convolution(
    "Conv2DBackpropInput",
    "sizes weights x",
    Semantics(partial(_infer_backprop, 4), _backprop),
    Layout(vectors="sizes", fastest=fastest_for_cudnn),
)
Conv2DBackpropFilter = _convolution(
    "Conv2DBackpropFilter",
    "x sizes gradient",
    Semantics(_infer_filter_gradient, _filter_gradient),
    Layout(images="x gradient", results=(), fastest=fastest_for_cudnn),
)
DepthwiseConv2dNativeBackpropInput = _convolution(
    "DepthwiseConv2dNativeBackpropInput",
    "sizes weights x",
    Semantics(_infer_depthwise_backprop, _depthwise_backprop),
    Layout(vectors="sizes"),
)
Conv3D = declare_with_layout(
    "Conv3D", "x weights", Semantics(partial(_infer_conv, 5), _conv), Layout(), **_IN_3D
)
Conv3DBackpropInputV2 = declare_with_layout(
    "Conv3DBackpropInputV2",
    "sizes weights x",
    Semantics(partial(_infer_backprop, 5), _backprop),
    Layout(vectors="sizes"),
    **_IN_3D,
)
Conv = declare(
    "Conv",
    "x weights",
    Semantics(_infer_any_conv, _any_conv),
    strides=tuple,
    padding=str,
    explicit_paddings=(),
    data_format="CHANNELS_LAST",
    dilations=(),
    batch_dims=1,
    groups=1,
)
