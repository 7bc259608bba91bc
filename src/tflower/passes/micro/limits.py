"""What single kernels need beyond types and ranks. Each answer follows the builtin's name."""

from tflower.dialects import tfl
from tflower.dialects.tfl.convolution import has_channel_scales
from tflower.dialects.tfl.data_op import scales_differ
from tflower.dialects.tfl.dialect import Check, stored_as, type_name
from tflower.dialects.tfl.schemes import scale_of
from tflower.ir import OpDef, Operation, Value
from tflower.ir.types import ABSENT, F32, I32, QuantizedType

MOST_JOINED = 10
USE_INT8 = "convert the float model with --quantize int8"
_MOST_AVERAGED_AXES = 4
_DEEPEST_INDEX = 5

_WEIGHTS = {"f32": ("f32",), "qi8": ("qi8", "qi4"), "qi16": ("qi8",)}
_BIASES = {"f32": ("f32",), "qi8": ("i32",), "qi16": ("i32", "i64")}
_WIDE_BIASES: dict[OpDef, tuple[str, ...]] = {
    tfl.depthwise_conv_2d: ("i64",),
    tfl.transpose_conv: ("i16", "i64"),
}
_CONVERSIONS = {
    "f32": ("i8", "i16"),
    "i8": ("i8", "ui8", "i16", "i32"),
    "ui8": ("i8",),
    "i16": ("i8", "i16", "i32"),
    "i32": ("i8", "i16"),
}
_LSTM_OPERANDS = (*range(9), *range(12, 16), 18, 19)
"""Four gates, and two states: no peepholes, projection or layer normalization."""


def gives(types: str) -> Check:
    def check(op: Operation) -> str | None:
        given = stored_as(op.result)
        return None if given in types.split() else f"does not give {given}"

    return check


def one_width(op: Operation) -> str | None:
    assert isinstance(op.definition, tfl.BuiltinOp)
    return gives(stored_as(op.operands[op.definition.data_index]))(op)


def weights(op: Operation) -> str | None:
    named = op.definition.named_operands(op.operands)
    x, taps, bias = (named[name] for name in ("x", "weights", "bias"))
    data, stored = type_name(x.element), type_name(taps.element)
    if stored not in _WEIGHTS[data]:
        return f"does not take {stored} weights with {data} data; {USE_INT8}"
    is_by_channel = op.definition is tfl.fully_connected and has_channel_scales(taps)
    if stored == "qi4" and (is_by_channel or op.definition is tfl.transpose_conv):
        return "does not take these qi4 weights"
    biases = _WIDE_BIASES.get(op.definition) if data == "qi16" else None
    if bias.element is not ABSENT and stored_as(bias) not in (biases or _BIASES[data]):
        return f"does not take a bias of {stored_as(bias)} with {data} data"
    if isinstance(taps.element, QuantizedType) and any(taps.element.quantization.zero_points):
        return "does not take weights with a zero point"
    if op.attrs.get("weights_format", "DEFAULT") != "DEFAULT":
        return "does not take shuffled weights"
    return one_width(op)


def depth_multiplier(op: Operation) -> str | None:
    x, taps = (operand.shape or () for operand in op.operands[:2])
    fits = x[-1] * op.attrs["depth_multiplier"] == taps[-1]
    return None if fits else "needs a depth_multiplier that agrees with its weights"


def factors(op: Operation) -> str | None:
    x, y = op.operands
    if type_name(x.element) != type_name(y.element):
        return f"does not multiply {type_name(x.element)} by {type_name(y.element)}; {USE_INT8}"
    return no_channel_scales(op) or one_width(op)


def table(op: Operation) -> str | None:
    element = op.operands[1].element
    is_offset = isinstance(element, QuantizedType) and any(element.quantization.zero_points)
    if op.result.element is F32 and is_offset:
        return "does not take a table with a zero point"
    return no_channel_scales(op)


def no_hybrid_weights(op: Operation) -> str | None:
    elements = {x.element for x in op.operands} - {ABSENT}
    is_hybrid = op.operands[0].element is F32 and elements != {F32}
    return f"does not take quantized weights with f32 data; {USE_INT8}" if is_hybrid else None


def plain_lstm(op: Operation) -> str | None:
    given = tuple(place for place, x in enumerate(op.operands) if x.element is not ABSENT)
    if given != _LSTM_OPERANDS or op.attrs["diagonal_recurrent_tensors"]:
        return "takes four gates, with no peepholes, projection or layer normalization"
    if op.attrs["fused_activation_function"] != "TANH":
        return "takes no activation but tanh"
    return no_hybrid_weights(op)


def no_channel_scales(op: Operation) -> str | None:
    is_by_channel = any(map(has_channel_scales, op.operands + op.results))
    return "would use one scale for all channels" if is_by_channel else None


def requantization(op: Operation) -> str | None:
    source, target = stored_as(op.operands[0]), stored_as(op.result)
    if target not in _CONVERSIONS[source]:
        return f"does not turn {source} into {target}"
    return no_channel_scales(op)


def one_scale(op: Operation) -> str | None:
    return "would ignore a change of scale" if scales_differ([*op.operands, op.result]) else None


def slopes(op: Operation) -> str | None:
    x, alpha = map(stored_as, op.operands)
    return f"does not take slopes of {alpha}" if x == "i16" and alpha != "i8" else None


def compared_scales(op: Operation) -> str | None:
    is_coarse = any(type_name(x.element) == "qi8" and scale_of(x) >= 1 for x in op.operands)
    return "does not take a scale of 1 or more" if is_coarse else None


def no_integer_activation(op: Operation) -> str | None:
    is_ignored = op.result.element is I32 and op.attrs["fused_activation_function"] != "NONE"
    return "would ignore its activation on i32" if is_ignored else None


def averaged_axes(op: Operation) -> str | None:
    if 0 in (op.operands[0].shape or ()):
        return "does not take an input without elements"
    (count,) = op.operands[1].shape or (1,)
    is_many = isinstance(count, int) and count > _MOST_AVERAGED_AXES and op.result.element is F32
    return f"does not take more than {_MOST_AVERAGED_AXES} axes" if is_many else None


def some_axis(op: Operation) -> str | None:
    """A constant of no elements has no buffer, and so passes for a variable."""
    return None if op.result.shape else "does not give a scalar"


def permutation(op: Operation) -> str | None:
    order = op.operands[1].ints()
    return None if order and min(order) >= 0 else "needs axes, counted from the first"


def axes_of(x: Value, axes: Value) -> list[int] | None:
    """In order, and each once."""
    listed = axes.ints()
    return None if listed is None else sorted({axis % (x.rank or 1) for axis in listed})


def adjacent_axes(op: Operation) -> str | None:
    axes = axes_of(*op.operands)
    if axes is None and op.operands[1].shape == (1,):
        return None
    return None if axes and axes[-1] - axes[0] < len(axes) else "needs adjacent axes"


def joined_parts(op: Operation) -> str | None:
    if len(op.operands) > MOST_JOINED:
        return f"does not take more than {MOST_JOINED} inputs"
    if op.attrs["fused_activation_function"] != "NONE":
        return "does not take an activation"
    return one_scale(op)


def plain_slice(op: Operation) -> str | None:
    x, begin, *_ = op.operands
    if op.attrs["ellipsis_mask"] or op.attrs["new_axis_mask"] or op.attrs["offset"]:
        return "would ignore an ellipsis, a new axis or an offset"
    return None if x.rank and begin.shape == (x.rank,) else "needs bounds for every axis"


def index_depth(op: Operation) -> str | None:
    depth = (op.operands[1].shape or (0,))[-1]
    is_deep = isinstance(depth, int) and depth > _DEEPEST_INDEX
    return f"does not index more than {_DEEPEST_INDEX} axes" if is_deep else None


def no_borders(op: Operation) -> str | None:
    borders = op.operands[2].ints()
    return "would pad with memory that it has not set" if borders is None or any(borders) else None
