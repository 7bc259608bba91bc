"""Convolutions of inputs with the channels last.

Filters are OHWI, 1HWO for the depthwise one, DHWIO in three dimensions, and DHWOI when transposed.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from tflower.dialects.tfl.activation import FUSED, activation_limit, then_activation
from tflower.dialects.tfl.dialect import (
    BuiltinOp,
    Check,
    first_problem,
    omitted_if,
    stored_as,
)
from tflower.dialects.tfl.schemes import ACCUMULATED, Scheme, Weights
from tflower.ir import UNKNOWN, Array, ElementType, Inferred, InvalidOp, Operation, Semantics, Value
from tflower.ir.sizes import Shape, Size, differ, most_precise, product
from tflower.ir.types import ABSENT, F16, F32, QuantizedType
from tflower.kernels import convolution as k
from tflower.kernels.checks import (
    REALS,
    as_shape,
    equal_size,
    indices,
    integers,
    of_rank,
    one_of_choices,
    only_for,
    require,
    same_element,
)
from tflower.kernels.windows import Window

STRIDED: dict[str, Any] = {"padding": str, "stride_h": 1, "stride_w": 1, **FUSED}
# The schema's default, f32, stands for no choice.
BIAS_TYPE = {"quantized_bias_type": omitted_if(F32)}
_DILATED = {**STRIDED, "dilation_h_factor": 1, "dilation_w_factor": 1}
_DILATED_3D = {**_DILATED, "stride_d": 1, "dilation_d_factor": 1}
_WINDOW_ATTRIBUTES = [name for name in _DILATED_3D if name.startswith(("stride", "dilation"))]
_LONGEST_STEP = 2**15 - 1
_WIDEST_SAME_WINDOW = 2**16
"""The kernels hold the border on each side in 16 bits."""
MOST_DEPTHWISE_CHANNELS = 4832
"""The float kernel's sums have a buffer of this size. If no pixel fits, it loops for ever."""


def window_of(padding: str, **attrs: Any) -> Window:
    return _window(padding, *map(attrs.get, _WINDOW_ATTRIBUTES))


@lru_cache(maxsize=256, typed=True)
def _window(padding: str, *values: Any) -> Window:
    """Every check of an op asks for its window, and a model has few different ones."""
    attrs = {name: n for name, n in zip(_WINDOW_ATTRIBUTES, values, strict=True) if n is not None}
    one_of_choices(padding, ("SAME", "VALID"), "padding")
    axes = "dhw" if "stride_d" in attrs else "hw"
    strides = [attrs[f"stride_{axis}"] for axis in axes]
    dilations = [attrs.get(f"dilation_{axis}_factor", 1) for axis in axes]
    return Window(
        integers(strides, len(axes), 1, "strides"),
        integers(dilations, len(axes), 1, "dilations"),
        padding,
    )


def is_too_wide(window: Window, taps: Shape) -> bool:
    return window.padding == "SAME" and any(
        isinstance(count, int) and (count - 1) * dilation >= _WIDEST_SAME_WINDOW
        for count, dilation in zip(taps, window.dilations, strict=True)
    )


def window_limit(op: Operation, taps: Shape) -> str | None:
    window = window_of(**op.attrs)
    if max(window.strides + window.dilations) > _LONGEST_STEP:
        return f"takes no stride or dilation above {_LONGEST_STEP}"
    if is_too_wide(window, taps):
        return f"takes no SAME window wider than {_WIDEST_SAME_WINDOW}"
    return activation_limit(op)


def _planar_limit(op: Operation) -> str | None:
    return window_limit(op, of_rank(op.operands[1], 4, "filter")[1:3])


def _solid_limit(op: Operation) -> str | None:
    return window_limit(op, of_rank(op.operands[1], 5, "filter")[:3])


def weighted_element(x: Value, weights: Value, *bias: Value) -> ElementType:
    """Floats may meet weights in a shorter type, which makes an op hybrid."""
    is_hybrid = x.element is F32 and (weights.element.is_integer or weights.element is F16)
    return same_element(x, *bias) if is_hybrid else same_element(x, weights, *bias)


def has_plain_weights(op: Operation) -> bool:
    x: Value = op.definition.named_operands(op.operands)["x"]
    return op.operands[1].element is x.element


def require_plain_weights(x: Array, weights: Array) -> None:
    require(x.dtype == weights.dtype, "a hybrid kernel rounds its input in its own way")


def add_bias(result: Array, bias: Array | None) -> Any:
    return result if bias is None else result + bias.reshape(result.shape[-1])


def has_channel_scales(value: Value) -> bool:
    return isinstance(value.element, QuantizedType) and len(value.element.quantization.scales) > 1


def hybrid_limit(op: Operation) -> str | None:
    weights = op.operands[1].element
    return None if weights is op.result.element else f"rounds its input for weights of {weights}"


def weights_rejection(channels_axis: int) -> Check:
    """For an op whose weights are operand 1, with its outputs on this axis, and its bias last."""

    def check(op: Operation) -> str | None:
        assert isinstance(op.definition, BuiltinOp)
        x, weights, bias = op.operands[op.definition.data_index], op.operands[1], op.operands[-1]
        if x.element.is_float != op.result.element.is_float:
            return f"does not make {op.result.element} from {x.element}"
        if weights.element.is_float and not x.element.is_float:
            return f"does not take weights of {weights.element} for {x.element}"
        if weights.shape is None or bias.shape is None or bias.element is ABSENT:
            return None
        length, channels = product(bias.shape), weights.shape[channels_axis]
        return f"needs {channels} biases, not {length}" if differ(length, channels) else None

    return check


def _as_check(verify: Callable[[Operation], object]) -> Check:
    """For a rule that is the kernel's, and no condition of valid IR."""

    def check(op: Operation) -> str | None:
        try:
            verify(op)
        except InvalidOp as problem:
            return f"cannot run this: {problem}"
        return None

    return check


def _taps(weights: Value, order: tuple[int, ...]) -> Shape:
    shape = of_rank(weights, len(order), "filter")
    return tuple([shape[axis] for axis in order])


def _bias_length(bias: Value) -> Size:
    return UNKNOWN if bias.element is ABSENT else of_rank(bias, 1, "bias")[0]


def _convolution(to_hwio: tuple[int, ...], **traits: Any) -> Semantics:
    def infer(x: Value, weights: Value, bias: Value, **attrs: Any) -> Inferred:
        _bias_length(bias)
        sizes = (*of_rank(x, len(to_hwio), "input")[:-1], UNKNOWN)  # The kernel checks channels.
        shape = k.convolution_shape(sizes, _taps(weights, to_hwio), window_of(**attrs))
        return weighted_element(x, weights, bias), shape

    def kernel(x: Array, weights: Array, bias: Array | None, **attrs: Any) -> Any:
        require_plain_weights(x, weights)
        return add_bias(k.convolve(x, weights.transpose(to_hwio), window_of(**attrs)), bias)

    return then_activation(
        only_for(REALS, Semantics(infer, kernel, is_foldable=has_plain_weights, **traits))
    )


def _channels_rejection(to_hwio: tuple[int, ...]) -> Check:
    def verify(op: Operation) -> None:
        x, weights, _ = op.operands
        k.convolution_shape(of_rank(x, 4, "input"), _taps(weights, to_hwio), window_of(**op.attrs))

    return first_problem(_as_check(verify), weights_rejection(to_hwio[-1]))


def _transposed(to_hwoi: tuple[int, ...], **traits: Any) -> Semantics:
    rank = len(to_hwoi)

    def infer(sizes: Value, weights: Value, x: Value, bias: Value, **attrs: Any) -> Inferred:
        window_of(**attrs)
        of_rank(sizes, 1, "output shape")
        batch, *spatial, channels = as_shape(indices(sizes, rank))
        batch = most_precise(of_rank(x, rank, "input")[0], batch)
        channels = most_precise(_taps(weights, to_hwoi)[-2], channels)
        return weighted_element(x, weights, bias), (batch, *spatial, channels)

    def kernel(sizes: Array, weights: Array, x: Array, bias: Array | None, **attrs: Any) -> Any:
        require_plain_weights(x, weights)
        window = window_of(**attrs)
        return add_bias(k.convolve_transposed(x, weights.transpose(to_hwoi), sizes, window), bias)

    return then_activation(Semantics(infer, kernel, is_foldable=has_plain_weights, **traits))


def _transposed_rejection(to_hwoi: tuple[int, ...]) -> Check:
    def verify(op: Operation) -> None:
        (sizes, weights, x, _), rank = op.operands, len(to_hwoi)
        k.transposed_convolution_shape(
            of_rank(x, rank, "input"),
            _taps(weights, to_hwoi),
            as_shape(indices(sizes, rank)),
            window_of(**op.attrs),
        )

    return first_problem(_as_check(verify), weights_rejection(to_hwoi[-2]))


def _verify_conv_3d(op: Operation) -> None:
    x, weights, bias = op.operands
    *_, inputs, outputs = of_rank(weights, 5, "filter")
    equal_size(of_rank(x, 5, "input")[4], inputs, "the channels of the input and the filter")
    equal_size(outputs, _bias_length(bias), "the channels and the length of the bias")


def _depthwise_rejection(op: Operation) -> str | None:
    first = of_rank(op.operands[1], 4, "filter")[0]
    return f"needs a filter whose first size is 1, not {first}" if differ(first, 1) else None


def _depthwise_limit(op: Operation) -> str | None:
    channels = of_rank(op.operands[1], 4, "filter")[3]
    too_many = isinstance(channels, int) and channels > MOST_DEPTHWISE_CHANNELS
    return f"never ends on more than {MOST_DEPTHWISE_CHANNELS} channels" if too_many else None


def _bias_limit(op: Operation) -> str | None:
    return "needs a bias" if op.operands[2].element is ABSENT else None


def _float_weights_rejection(op: Operation) -> str | None:
    weights = op.operands[1].element
    return None if weights is F32 else f"does not take weights of {weights}"


def chooses_bias_type(op: Operation) -> bool:
    return op.attrs["quantized_bias_type"] is not F32 and stored_as(op.result) == "i16"


def is_grouped(op: Operation) -> bool:
    x, weights = (of_rank(value, 4, "input")[3] for value in op.operands[:2])
    return isinstance(x, int) and x != weights


def _weights_version(op: Operation, hybrid: int, hybrid_by_channel: int) -> int:
    x, weights, _ = op.operands
    if stored_as(weights) == "i4":
        return 7
    if x.element is F32 and stored_as(weights) == "i8":
        return hybrid_by_channel if has_channel_scales(weights) else hybrid
    return 1


def _conv_version(op: Operation) -> int:
    by_form = 8 if chooses_bias_type(op) else 6 if is_grouped(op) else 1
    return max(by_form, _weights_version(op, hybrid=2, hybrid_by_channel=5))


def _depthwise_version(op: Operation) -> int:
    by_form = 1 if window_of(**op.attrs).dilations == (1, 1) else 2
    return max(by_form, _weights_version(op, hybrid=4, hybrid_by_channel=6))


def _transposed_version(op: Operation) -> int:
    if chooses_bias_type(op):
        return 5
    if op.attrs["fused_activation_function"] != "NONE":
        return 4
    if op.operands[3].element is not ABSENT:
        return 3
    return 2 if stored_as(op.operands[1]) == "i8" else 1


_OHWI, _1HWO, _DHW = (1, 2, 3, 0), (1, 2, 0, 3), (0, 1, 2, 3, 4)
_LIMIT = first_problem(_planar_limit, hybrid_limit)

conv_2d = BuiltinOp(
    "conv_2d",
    "x weights bias?",
    _convolution(_OHWI),
    "f32",
    also="f16 qui8 qi8:3 qi16:4",
    attributes={**_DILATED, **BIAS_TYPE},
    options="Conv2D",
    version=_conv_version,
    limit=first_problem(_LIMIT, _bias_limit),
    rejects=_channels_rejection(_OHWI),
    quantized=Scheme(weights=Weights(axis=0), finest=ACCUMULATED),
)
depthwise_conv_2d = BuiltinOp(
    "depthwise_conv_2d",
    "x weights bias?",
    _convolution(_1HWO, loose_shape=True),
    "f32",
    also="f16 qui8 qi8:3 qi16:5",
    attributes={**_DILATED, "depth_multiplier": int},
    options="DepthwiseConv2D",
    version=_depthwise_version,
    limit=first_problem(_LIMIT, _bias_limit, _depthwise_limit),
    rejects=first_problem(_depthwise_rejection, _channels_rejection(_1HWO)),
    quantized=Scheme(weights=Weights(axis=3), finest=ACCUMULATED),
)
transpose_conv = BuiltinOp(
    "transpose_conv",
    "sizes weights x bias?",
    _transposed((1, 2, 0, 3)),
    "f32",
    also="qui8 qi8:2 qi16:2",
    attributes={**STRIDED, **BIAS_TYPE},
    options="TransposeConv",
    data="x",
    i32="sizes",
    version=_transposed_version,
    limit=_LIMIT,
    rejects=_transposed_rejection((1, 2, 0, 3)),
    quantized=Scheme(weights=Weights(axis=0, hybrid=False), finest=ACCUMULATED),
)
conv_3d = BuiltinOp(
    "conv_3d",
    "x weights bias?",
    _convolution(_DHW, loose_shape=True, verify=_verify_conv_3d),
    "f32",
    attributes=_DILATED_3D,
    options="Conv3D",
    like_result="x bias",
    limit=_solid_limit,
    rejects=_float_weights_rejection,
)
conv_3d_transpose = BuiltinOp(
    "conv_3d_transpose",
    "sizes weights x bias?",
    _transposed(_DHW, loose_shape=True),
    "f32",
    attributes=_DILATED_3D,
    options="Conv3D",
    data="x",
    like_result="x bias",
    i32="sizes",
    limit=_solid_limit,
    rejects=first_problem(_float_weights_rejection, _transposed_rejection(_DHW)),
)
