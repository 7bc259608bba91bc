"""Norms, and ops that divide by them."""

import math
from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.errors import Unsupported, quote
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import EPSILON, inexact, only_floats
from tflower.formats.keras.layers.normalization import (
    along,
    divide_by_rms,
    normalize_layer,
    to_unit_length,
)
from tflower.formats.keras.ops.declaring import op
from tflower.formats.keras.ops.elementwise import absolute
from tflower.formats.keras.ops.operands import axes, tensor
from tflower.formats.keras.ops.reduction import reduce
from tflower.ir import Value


def _like(x: Value, operand: Any) -> Value:
    return cast_to(tensor(operand, x.element), x.element)


@op("Norm norm*", keep_dims="keepdims")
def _norm(call: Call, x: Value, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Value:
    x = inexact(call, x)
    is_of_matrices = len(axes(x, axis)) > 1 and (axis is not None or call.generation == 3)
    if ord in (None, "euclidean", "fro") or (ord == 2 and not is_of_matrices):
        lengths = x if x.element.is_float else absolute(x)
        return cast_to(tf.Sqrt(reduce(tf.Sum, tf.Square(lengths), axis, keepdims)), x.element)
    if is_of_matrices or not x.element.is_float or not ord:
        raise Unsupported(f"its order {quote(str(ord))} is not supported for such an input")
    if definition := {1: tf.Sum, math.inf: tf.Max, -math.inf: tf.Min}.get(ord):
        return reduce(definition, tf.Abs(x), axis, keepdims)
    return tf.Pow(reduce(tf.Sum, tf.Pow(tf.Abs(x), ord), axis, keepdims), 1 / ord)


@op("linalg.normalize")
def _with_norm(call: Call, x: Value, ord: Any = None, axis: Any = None) -> list[Value]:
    norm = _norm(call, x, ord, axis, True)
    return [x / norm, norm]


@op("Normalize")
def _normalize(
    call: Call, x: Value, axis: Any = -1, order: int = 2, epsilon: float | None = None
) -> Value:
    x, least = inexact(call, x), EPSILON if epsilon is None else epsilon
    if order == 2:
        return to_unit_length(x, axes(x, axis), least**2)
    return x / tf.Maximum(_norm(call, x, order, axis, True), least)


@op("math.l2_normalize*", dim="axis")
def _l2_normalize(_: Call, x: Value, axis: Any = None, epsilon: float = 1e-12) -> Value:
    if not x.element.is_float:
        raise Unsupported("it needs real numbers")
    return to_unit_length(x, axes(x, axis), epsilon)


@op("clip_by_norm", axes="axis")
def _clip_by_norm(call: Call, x: Value, clip_norm: Any, axis: Any = None) -> Value:
    limit = _like(x, clip_norm)
    return x * limit / tf.Maximum(_norm(call, x, None, axis, True), limit)


@op("BatchNorm")
def _batch_norm(
    call: Call,
    x: Value,
    mean: Any,
    variance: Any,
    offset: Any = None,
    scale: Any = None,
    axis: int = -1,
    epsilon: float = 1e-3,
) -> Value:
    def shaped(given: Any) -> Value:
        return _like(x, given) if axis == -1 else along(x, axis, _like(x, given))

    x = only_floats(call, x)
    factor = tf.Rsqrt(shaped(variance) + epsilon)
    factor = factor if scale is None else factor * shaped(scale)
    shift = shaped(mean) * factor
    return x * factor - shift if offset is None else x * factor + (shaped(offset) - shift)


@op("RMSNorm")
def _rms_norm(
    call: Call, x: Value, scale: Any = None, axis: Any = -1, epsilon: float | None = None
) -> Value:
    y = divide_by_rms(only_floats(call, x), axes(x, axis), EPSILON if epsilon is None else epsilon)
    return y if scale is None else y * _like(y, scale)


@op("LayerNorm")
def _layer_norm(
    call: Call,
    x: Value,
    gamma: Any = None,
    beta: Any = None,
    axis: Any = -1,
    epsilon: float | None = None,
    rms_scaling: bool = False,
) -> Value:
    def shaped(given: Any) -> Value:
        value = _like(x, given)
        return value if value.rank == x.rank else along(x, over, value)

    over, epsilon = axes(x, axis), EPSILON if epsilon is None else epsilon
    y = normalize_layer(only_floats(call, x), over, epsilon, rms_scaling)
    y = y if gamma is None else y * shaped(gamma)
    return y if beta is None or rms_scaling else y + shaped(beta)


@op("nn.local_response_normalization")
def _local_response(
    _: Call, x: Value, depth_radius: int = 5, bias: float = 1, alpha: float = 1, beta: float = 0.5
) -> Value:
    numbers = {"bias": float(bias), "alpha": float(alpha), "beta": float(beta)}
    return tf.LRN(x, depth_radius=depth_radius, **numbers)
