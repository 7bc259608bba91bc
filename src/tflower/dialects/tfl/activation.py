"""Activation functions, alone and fused into other ops."""

import math
from collections.abc import Sequence
from typing import Any

from tflower.dialects.tfl.broadcasting import broadcast_rejection
from tflower.dialects.tfl.dialect import XNNPACK_RANK, BuiltinOp, type_name
from tflower.dialects.tfl.schemes import (
    SHIFTED,
    TABLE_STRIDE,
    Range,
    Scheme,
    always,
    at_any_width,
    gains_at_most,
    scale_of,
    width_of,
)
from tflower.ir import InvalidOp, Operation, Semantics, is_static
from tflower.ir.sizes import show_shape
from tflower.kernels import activation as k
from tflower.kernels.checks import FLOATS, REALS, one_of_choices, only_for

_FRACTIONS = (1 / 32768, 0)
_FINEST_WITH_BOUND = 2.0**-28
"""So that 6 is a number of steps that 32 bits hold."""
_COARSEST_EXPONENT = 4
_COARSEST_FOR_HARD_SWISH = 2**20
_MOST_CLASSES = 2048
_WIDEST_PIECE = 1 / 4


def unary(name: str, semantics: Semantics, types: str, also: str, **more: Any) -> BuiltinOp:
    return BuiltinOp(name, "x", semantics, types, also=also, like_result="x", **more)


def _curve(name: str, semantics: Semantics, also: str, **more: Any) -> BuiltinOp:
    return unary(name, only_for(FLOATS, semantics), "f32", also, **more)


def _clamp(name: str, semantics: Semantics, also: str, passed: Range) -> BuiltinOp:
    scheme = Scheme(
        widths=(8, 16) if "qi16" in also else (8,),
        flat_beyond=at_any_width(passed),
        keeps_channels=always if passed.high == math.inf else None,
        finest=SHIFTED if passed.high == math.inf else _finest_with_bound,
    )
    return unary(name, only_for(REALS, semantics), "f32", also, quantized=scheme)


def _finest_with_bound(scales: Sequence[float], bits: int) -> float:
    return max(SHIFTED(scales, bits), _FINEST_WITH_BOUND)


def _steepness_limit(op: Operation) -> str | None:
    x, beta = op.operands[0], op.attrs.get("beta", 1)
    overflows = width_of(x) == 16 and scale_of(x) * beta > _COARSEST_EXPONENT
    return (
        f"overflows on an input in steps of more than {_COARSEST_EXPONENT}" if overflows else None
    )


def _softmax_limit(op: Operation) -> str | None:
    x = op.operands[0]
    if op.attrs["beta"] <= 0:
        return "needs a beta above 0"
    classes = x.shape[-1] if x.shape else None
    if width_of(x) == 16 and isinstance(classes, int) and classes > _MOST_CLASSES:
        return f"gives each class a least weight in 16 bits, too much for over {_MOST_CLASSES}"
    return _steepness_limit(op)


def _hard_swish_limit(op: Operation) -> str | None:
    is_coarse = scale_of(op.operands[0]) > _COARSEST_FOR_HARD_SWISH
    return "overflows on values this large" if is_coarse else None


def _gelu_limit(op: Operation) -> str | None:
    x = op.operands[0]
    is_coarse = width_of(x) == 16 and scale_of(x) * TABLE_STRIDE > _WIDEST_PIECE
    return "has too coarse a table for so wide a range" if is_coarse else None


def _squashing(narrow: tuple[float, int], flat_8: float, flat_16: float) -> Scheme:
    flat = {8: Range(-flat_8, flat_8), 16: Range(-flat_16, flat_16)}
    return Scheme(fixed={8: narrow, 16: _FRACTIONS}, flat_beyond=flat, limit=_steepness_limit)


def _from(low: float) -> Range:
    return Range(low, math.inf)


def _softmax_rejects(op: Operation) -> str | None:
    given, result = type_name(op.operands[0].element), type_name(op.result.element)
    fits = given == result or (result == "qi16" and given in ("qi8", "qui8"))
    return None if fits else f"does not make {result} from {given}"


def _finest_for_prelu(scales: Sequence[float], bits: int) -> float:
    return max(SHIFTED(scales[:1], bits), math.prod(scales) / 2**13)


def _verify_prelu(op: Operation) -> None:
    x, alpha = (operand.shape for operand in op.operands)
    if is_static(x) and is_static(alpha):
        shown = f"its alpha is {show_shape(alpha)} and its input {show_shape(x)}"
        if len(alpha) != len(x) - 1:
            raise InvalidOp(f"its alpha must have one axis less than its input, but {shown}")
        if any(size not in (1, wanted) for size, wanted in zip(alpha, x[1:], strict=True)):
            raise InvalidOp(f"each size of its alpha must be 1 or the input's, but {shown}")
    if is_static(x) and is_static(op.result.shape) and x != op.result.shape:
        raise InvalidOp(f"its result {op.result.type} must have its input's shape {show_shape(x)}")


elu = _curve("elu", k.ELU, "f16 qi8", quantized=Scheme(widths=(8,), flat_beyond={8: _from(-6.3)}))
gelu = _curve(
    "gelu",
    k.GELU,
    "f16:3 qi8:2 qui8:2 qi16:2",
    attributes={"approximate": False},
    options="Gelu",
    quantized=Scheme(
        flat_beyond={8: _from(-4), 16: _from(-5.5)}, since={16: "2.21"}, limit=_gelu_limit
    ),
)
hard_swish = _curve(
    "hard_swish",
    k.HARD_SWISH,
    "f16 qi8 qui8",
    quantized=Scheme(
        widths=(8,),
        flat_beyond={8: _from(-3)},
        finest=gains_at_most(127, 127),
        limit=_hard_swish_limit,
    ),
)
leaky_relu = _curve(
    "leaky_relu",
    k.LEAKY_RELU,
    "f16 qi8 qui8 qi16:2",
    attributes={"alpha": float},
    options="LeakyRelu",
    quantized=Scheme(keeps_channels=always, finest=SHIFTED),
)
log_softmax = _curve(
    "log_softmax",
    k.LOG_SOFTMAX,
    "qui8 qi8:2",
    quantized=Scheme(widths=(8,), fixed={8: (16 / 256, 127)}),
)
logistic = _curve(
    "logistic",
    k.SIGMOID,
    "f16 bf16 qui8 qi8:2 qi16:3",
    quantized=_squashing((1 / 256, -128), 6.3, 11.1),
)
tanh = _curve(
    "tanh",
    k.TANH,
    "f16 bf16 qui8 qi8:2 qi16:3",
    quantized=_squashing((1 / 128, 0), 3.2, 5.9),
)
relu = _clamp("relu", k.RELU, "f16 qi8:2 qui8:2 qi16:3", _from(0))
relu6 = _clamp("relu6", k.RELU6, "f16 qui8 qi8:2 qi16:3", Range(0, 6))
relu_0_to_1 = _clamp("relu_0_to_1", k.RELU_0_TO_1, "qi8 qui8", Range(0, 1))
relu_n1_to_1 = _clamp("relu_n1_to_1", k.RELU_N1_TO_1, "f16 qi8 qui8", Range(-1, 1))
softmax = BuiltinOp(
    "softmax",
    "x",
    only_for(FLOATS, k.SOFTMAX),
    "f32",
    also="qui8 qi8:2 qi16:3 f16:4",
    attributes={"beta": 1.0},
    options="Softmax",
    max_rank=XNNPACK_RANK,
    rejects=_softmax_rejects,
    quantized=Scheme(fixed={8: (1 / 256, -128), 16: _FRACTIONS}, limit=_softmax_limit),
)
prelu = BuiltinOp(
    "prelu",
    "x alpha",
    only_for(FLOATS, k.PRELU)._replace(verify=_verify_prelu),
    "f32",
    also="f16 qi8 qui8 qi16",
    like_result="x alpha",
    max_rank=4,
    rejects=broadcast_rejection,
    quantized=Scheme(widths=(8,), finest=_finest_for_prelu),
)

FUSIBLE = {"RELU": relu, "RELU6": relu6, "RELU_N1_TO_1": relu_n1_to_1}
FUSED = {"fused_activation_function": "NONE"}
# The schema has these too, but the kernels of the ops with `then_activation` pass over them.
_NOT_APPLIED = ("TANH", "SIGN_BIT")


def activation_limit(op: Operation) -> str | None:
    name = op.attrs["fused_activation_function"]
    return f"does not apply the activation {name}" if name in _NOT_APPLIED else None


def fused_bound_limit(op: Operation) -> str | None:
    """Of a quantized op."""
    name = op.attrs.get("fused_activation_function", "NONE")
    is_lost = name not in ("NONE", "RELU") and scale_of(op.result) < _FINEST_WITH_BOUND
    return f"cannot apply {name} to values this small" if is_lost else None


def then_activation(semantics: Semantics) -> Semantics:
    """The same op, with a `fused_activation_function` attribute that applies to its result."""
    infer, compute, own_check = semantics.infer, semantics.kernel, semantics.verify
    own_foldable = semantics.is_foldable
    assert infer and compute

    def infer_fused(*operands: Any, fused_activation_function: str, **attrs: Any) -> Any:
        return infer(*operands, **attrs)

    def kernel(*operands: Any, fused_activation_function: str, **attrs: Any) -> Any:
        if fused_activation_function in _NOT_APPLIED:
            raise InvalidOp(f"LiteRT does not apply the activation {fused_activation_function}")
        result = compute(*operands, **attrs)
        if fused_activation_function == "NONE":
            return result
        activation = FUSIBLE[fused_activation_function].semantics.kernel
        assert activation
        return activation(result)

    def verify(op: Operation) -> None:
        choices = ["NONE", *FUSIBLE, *_NOT_APPLIED]
        one_of_choices(op.attrs["fused_activation_function"], choices, "activation")
        if own_check:
            own_check(op)

    def is_foldable(op: Operation) -> bool:
        if own_foldable and not own_foldable(op):
            return False
        return not activation_limit(op)

    return semantics._replace(
        is_foldable=is_foldable, infer=infer_fused, kernel=kernel, verify=verify, size_operands=None
    )
