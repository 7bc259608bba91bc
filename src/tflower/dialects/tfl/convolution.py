"""Convolutions of NHWC inputs. Filters are OHWI, or 1HWO for the depthwise one."""

from typing import Any

from tflower.dialects.tfl.activation import FUSED, then_activation
from tflower.dialects.tfl.dialect import BuiltinOp
from tflower.ir import Array, Inferred, Operation, Semantics, Value
from tflower.ir.types import ABSENT
from tflower.kernels import convolution as k
from tflower.kernels.checks import (
    as_shape,
    equal_size,
    indices,
    integers,
    of_rank,
    one_of_choices,
    same_element,
)
from tflower.kernels.windows import Window

STRIDED: dict[str, Any] = {"padding": str, "stride_h": 1, "stride_w": 1, **FUSED}
_DILATED = {**STRIDED, "dilation_h_factor": 1, "dilation_w_factor": 1}
_LONGEST_STEP = 2**15 - 1


def window_of(
    padding: str,
    stride_h: int,
    stride_w: int,
    dilation_h_factor: int = 1,
    dilation_w_factor: int = 1,
    **_: Any,
) -> Window:
    one_of_choices(padding, ("SAME", "VALID"), "padding")
    strides = integers((stride_h, stride_w), 2, 1, "strides")
    return Window(
        strides, integers((dilation_h_factor, dilation_w_factor), 2, 1, "dilations"), padding
    )


def check_bias(bias: Value, channels: Any) -> None:
    if bias.element is not ABSENT:
        equal_size(channels, of_rank(bias, 1, "bias")[0], "the channels and the length of the bias")


def _convolution(to_hwio: tuple[int, ...]) -> Semantics:
    def infer(x: Value, weights: Value, bias: Value, **attrs: Any) -> Inferred:
        taps = tuple(of_rank(weights, 4, "filter")[axis] for axis in to_hwio)
        check_bias(bias, taps[3])
        shape = k.convolution_shape(of_rank(x, 4, "input"), taps, window_of(**attrs))
        return same_element(x, weights, bias), shape

    def kernel(x: Array, weights: Array, bias: Array, **attrs: Any) -> Any:
        return k.convolve(x, weights.transpose(to_hwio), window_of(**attrs)) + bias

    return then_activation(Semantics(infer, kernel))


def _infer_transposed(
    sizes: Value, weights: Value, x: Value, bias: Value, **attrs: Any
) -> Inferred:
    outputs, height, width, inputs = of_rank(weights, 4, "filter")
    check_bias(bias, outputs)
    return same_element(x, weights, bias), k.transposed_convolution_shape(
        of_rank(x, 4, "input"),
        (height, width, outputs, inputs),
        as_shape(indices(sizes, 4)),
        window_of(**attrs),
    )


def _transposed(sizes: Array, weights: Array, x: Array, bias: Array | None, **attrs: Any) -> Any:
    result = k.convolve_transposed(x, weights.transpose(1, 2, 0, 3), sizes, window_of(**attrs))
    return result if bias is None else result + bias


def window_limit(op: Operation) -> str | None:
    window = window_of(**op.attrs)
    fits = max(window.strides + window.dilations) <= _LONGEST_STEP
    return None if fits else f"takes no stride or dilation above {_LONGEST_STEP}"


def _conv_version(op: Operation) -> int:
    x, weights = (of_rank(value, 4, "input")[3] for value in op.operands[:2])
    return 6 if isinstance(x, int) and x != weights else 1


def _depthwise_version(op: Operation) -> int:
    return 1 if window_of(**op.attrs).dilations == (1, 1) else 2


def _transposed_version(op: Operation) -> int:
    if op.attrs["fused_activation_function"] != "NONE":
        return 4
    return 1 if op.operands[3].element is ABSENT else 3


conv_2d = BuiltinOp(
    "conv_2d",
    "x weights bias",
    _convolution(to_hwio=(1, 2, 3, 0)),
    "f32",
    attributes=_DILATED,
    options="Conv2D",
    version=_conv_version,
    limit=window_limit,
)
depthwise_conv_2d = BuiltinOp(
    "depthwise_conv_2d",
    "x weights bias",
    _convolution(to_hwio=(1, 2, 0, 3)),
    "f32",
    attributes={**_DILATED, "depth_multiplier": int},
    options="DepthwiseConv2D",
    version=_depthwise_version,
    limit=window_limit,
)
transpose_conv = BuiltinOp(
    "transpose_conv",
    "sizes weights x bias?",
    then_activation(Semantics(_infer_transposed, _transposed)),
    "f32",
    attributes=STRIDED,
    options="TransposeConv",
    data="x",
    i32="sizes",
    version=_transposed_version,
    limit=window_limit,
)
