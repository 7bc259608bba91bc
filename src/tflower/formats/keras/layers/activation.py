"""Activation functions, and the layers that apply them."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.errors import Unsupported
from tflower.formats.keras.building import (
    axes_of,
    check_table,
    clip,
    constant,
    fixed_size,
    like,
    move_axis,
    split,
    where,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import inexact
from tflower.formats.keras.kinds import BOTH, activation, layer
from tflower.ir import OpDef, Value
from tflower.ir.types import BOOL, F32

Activation: TypeAlias = Callable[[Value], Value]

_MASKED_LOGIT = -1e9


def relu(
    x: Value, negative_slope: float = 0.0, max_value: float | None = None, threshold: float = 0.0
) -> Value:
    if negative_slope and max_value is None and not threshold:
        return leaky_relu(x, negative_slope)
    if threshold:
        y = where(tf.Greater(x, threshold), x, 0)
    else:
        y = tf.Relu6(x) if max_value == 6 else tf.Relu(x)
    if max_value is not None and (threshold or max_value != 6):
        y = clip(y, 0, max_value) if threshold < 0 else tf.Minimum(y, max_value)
    return y + tf.Minimum(x - threshold, 0) * negative_slope if negative_slope else y


def leaky_relu(x: Value, negative_slope: float = 0.2) -> Value:
    return tf.LeakyRelu(x if x.element.is_float else cast_to(x, F32), alpha=float(negative_slope))


def elu(x: Value, alpha: float = 1.0) -> Value:
    return tf.Elu(x) if alpha == 1 else where(tf.Greater(x, 0), x, tf.Elu(x) * alpha)


def celu(x: Value, alpha: float = 1.0) -> Value:
    return tf.Elu(x) if alpha == 1 else tf.Relu(x) + tf.Expm1(tf.Minimum(x, 0) / alpha) * alpha


def gelu(x: Value, approximate: bool = False) -> Value:
    if approximate:
        inner = (x + tf.Pow(x, 3) * 0.044715) * math.sqrt(2 / math.pi)
        return x * 0.5 * (tf.Tanh(inner) + 1)
    return x * 0.5 * tf.Erfc(-x * math.sqrt(0.5))


def silu(x: Value) -> Value:
    return x * tf.Sigmoid(x)


def hard_sigmoid(x: Value) -> Value:
    """That of Keras 3."""
    return tf.Relu6(x + 3) * (1 / 6)


def hard_silu(x: Value) -> Value:
    return x * tf.Relu6(x + 3) * (1 / 6)


def log_sigmoid(x: Value) -> Value:
    return -tf.Softplus(-x)


def glu(x: Value, axis: int = -1) -> Value:
    value, gate = split(x, 2, axis)
    return value * tf.Sigmoid(gate)


def hard_shrink(x: Value, threshold: float = 0.5) -> Value:
    return where(tf.Greater(tf.Abs(x), threshold), x, 0)


def soft_shrink(x: Value, threshold: float = 0.5) -> Value:
    return x - clip(x, -threshold, threshold)


def sparse_plus(x: Value) -> Value:
    return where(tf.Less(x, 1), tf.Square(tf.Relu(x + 1)) * 0.25, x)


def squareplus(x: Value, b: float = 4) -> Value:
    return (x + tf.Sqrt(tf.Square(x) + b)) * 0.5


def _along(definition: OpDef, x: Value, axis: int) -> Value:
    return move_axis(definition(move_axis(x, axis, -1)), -1, axis)


def softmax(x: Value, axis: int | Sequence[int] | None = -1) -> Value:
    axes = axes_of(x, axis)
    if len(axes) == 1:
        return _along(tf.Softmax, x, axes[0])
    powers = tf.Exp(x - tf.Max(x, axes, keep_dims=True))
    return powers / tf.Sum(powers, axes, keep_dims=True)


def log_softmax(x: Value, axis: int | Sequence[int] | None = -1) -> Value:
    axes = axes_of(x, axis)
    if len(axes) == 1:
        return _along(tf.LogSoftmax, x, axes[0])
    shifted = x - tf.Max(x, axes, keep_dims=True)
    return shifted - tf.Log(tf.Sum(tf.Exp(shifted), axes, keep_dims=True))


def sparsemax(call: Call, x: Value, axis: int = -1) -> Value:
    """The threshold is the largest of (the sum of the k largest - 1) / k."""
    if call.version < (3, 16):
        raise Unsupported("the Keras that saved it computed a wrong sparsemax")
    logits, count = move_axis(x, axis, -1), fixed_size(x, axis)
    check_table(count)
    totals = tf.Cumsum(tf.TopKV2(logits, count), -1) - 1
    threshold = tf.Max(totals / constant(range(1, count + 1), x.element), -1, keep_dims=True)
    return move_axis(tf.Relu(logits - threshold), -1, axis)


def masked_softmax(
    x: Value, mask: Value | None, axis: Any, selects: bool, zeroes: bool = False
) -> Value:
    """Masked logits are replaced if it `selects`, or else lowered. It `zeroes` their results."""
    if mask is None:
        return softmax(x, axis)
    if selects:
        kept = mask if mask.element is BOOL else tf.Greater(cast_to(mask, x.element), 0.5)
        x = where(kept, x, _MASKED_LOGIT)
    else:
        kept = cast_to(mask, x.element)
        x = x + (like(x, 1) - kept) * _MASKED_LOGIT
    if len(axes := axes_of(x, axis)) == 1:
        y = softmax(x, axis)
    else:  # As in Keras, where rounding makes ones of a row that is all masked.
        top = tf.Max(x, axes, keep_dims=True)
        y = tf.Exp(x - (tf.Log(tf.Sum(tf.Exp(x - top), axes, keep_dims=True)) + top))
    return (where(kept, y, 0) if selects else y * kept) if zeroes else y


def softmax_layer(call: Call, x: Value, mask: Value | None, axis: Any, is_robust: bool) -> Value:
    version = call.version
    return masked_softmax(x, mask, axis, is_robust or version >= (3, 13), version >= (3, 10))


def _declare(since: tuple[int, ...], functions: dict[str, Activation]) -> None:
    for names, function in functions.items():
        activation(names, since=since)(_on_floats(function))


def _on_floats(function: Activation) -> Callable[[Call, Value], Value]:
    return lambda call, x: function(x if x.element.is_float else call.floats(x))


activation("sparsemax", since=(3, 0))(
    lambda call, x: sparsemax(call, x if x.element.is_float else call.floats(x))
)
activation("linear")(lambda _, x: x)
activation("relu")(lambda _, x: tf.Relu(x))
activation("relu6", since=(2, 0))(lambda _, x: tf.Relu6(x))
_declare(
    (2, 0),
    {
        "elu": elu,
        "exponential": tf.Exp,
        "hard_silu hard_swish": hard_silu,
        "leaky_relu": leaky_relu,
        "log_softmax log_softmax_v2": log_softmax,
        "mish": lambda x: x * tf.Tanh(tf.Softplus(x)),
        "selu": tf.Selu,
        "sigmoid": tf.Sigmoid,
        "silu swish": silu,
        "softmax softmax_v2": softmax,
        "softplus": tf.Softplus,
        "softsign": tf.Softsign,
        "tanh": tf.Tanh,
    },
)
# Before Keras had these, users wrote their own, which differ: a GELU was often the approximation.
_declare((2, 4), {"gelu": gelu, "ops.gelu": partial(gelu, approximate=True)})
_declare(
    (3, 0),
    {
        "celu": celu,
        "glu": glu,
        "hard_shrink": hard_shrink,
        "hard_tanh": lambda x: clip(x, -1, 1),
        "log_sigmoid": log_sigmoid,
        "soft_shrink": soft_shrink,
        "sparse_plus": sparse_plus,
        "sparse_sigmoid": lambda x: clip((x + 1) * 0.5, 0, 1),
        "squareplus": squareplus,
        "tanh_shrink": lambda x: x - tf.Tanh(x),
    },
)


@activation("hard_sigmoid")
def _hard_sigmoid(call: Call, x: Value) -> Value:
    return hard_sigmoid(inexact(call, x)) if call.generation == 3 else clip(x * 0.2 + 0.5, 0, 1)


@layer("Activation", masking=BOTH)
def _activation(_: Call, inputs: Value, *, activation: Activation) -> Value:
    return activation(inputs)


@layer("ReLU", masking=BOTH)
def _relu(
    call: Call,
    inputs: Value,
    *,
    max_value: float | None,
    negative_slope: float = 0.0,
    threshold: float = 0.0,
) -> Value:
    y = relu(inputs, negative_slope, max_value, threshold)
    drops_mask = call.version < (2, 5) and not call.function.is_standalone
    return call.with_mask(y, None) if drops_mask else y


@layer("LeakyReLU", masking=BOTH)
def _leaky_relu(
    _: Call, inputs: Value, *, alpha: float = 0.3, negative_slope: float | None = None
) -> Value:
    return leaky_relu(inputs, alpha if negative_slope is None else negative_slope)


@layer("ELU", masking=BOTH)
def _elu(_: Call, inputs: Value, *, alpha: float = 1.0) -> Value:
    return elu(inputs, alpha)


@layer("ThresholdedReLU", masking=BOTH)
def _thresholded_relu(_: Call, inputs: Value, *, theta: float) -> Value:
    return where(tf.Greater(inputs, theta), inputs, 0)


@layer("PReLU", weights="alpha", masking=BOTH, ignores="shared_axes")
def _prelu(call: Call, inputs: Value) -> Value:
    return tf.Relu(inputs) + -call.weight("alpha") * tf.Relu(-inputs)


@layer("Softmax", masking=BOTH)
def _softmax(
    call: Call, inputs: Value, mask: Value | None = None, *, axis: Any, robust_masking: bool = False
) -> Value:
    # TensorFlow 2.4 was the first to use it, but 2.3 writes the same version.
    if mask and call.version < (2, 5) and mask is call.mask_of(inputs):
        if call.version >= (2, 4) and mask.rank == inputs.rank:
            raise Unsupported("releases with its version differ on whether its input is masked")
        mask = None
    return softmax_layer(call, inexact(call, inputs), mask, axis, robust_masking)
