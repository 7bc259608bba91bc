"""Elementwise arithmetic, comparisons, selection and casts."""

import math
from collections.abc import Callable
from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.errors import Unsupported
from tflower.formats.keras.building import clip, where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import for_division, inexact
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.operands import alike, tensor, truths
from tflower.ir import Value
from tflower.ir.types import BOOL, F32, I32, Kind


def absolute(x: Value) -> Value:
    if x.element.kind is Kind.COMPLEX:
        return tf.ComplexAbs(x)
    return x if x.element.dtype.kind in "bu" else tf.Abs(x)


def counted(x: Value) -> Value:
    return cast_to(x, I32) if x.element is BOOL else x


def _if_float(function: Callable[[Value], Value]) -> Callable[[Value], Value]:
    return lambda x: function(x) if x.element.is_float else x


def _if_complex(
    function: Callable[[Value], Value], otherwise: Callable[[Value], Value] = tf.Identity
) -> Callable[[Value], Value]:
    return lambda x: function(x) if x.element.kind is Kind.COMPLEX else otherwise(x)


def _log_add_exp(x: Value, y: Value) -> Value:
    """Infinities of one sign have no difference."""
    gap = where(tf.Equal(x, y), 0, tf.Abs(x - y))
    return tf.Maximum(x, y) + tf.Log1p(tf.Exp(-gap))


def _hypotenuse(x: Value, y: Value) -> Value:
    """Scaled, so that the squares do not overflow."""
    long, short = (bound(tf.Abs(x), tf.Abs(y)) for bound in (tf.Maximum, tf.Minimum))
    return long * tf.Sqrt(tf.Square(where(tf.Equal(long, short), 1, short / long)) + 1)


ops(
    lambda function: lambda _, x: function(x),
    {
        "Absolute Abs math.abs": absolute,
        "Angle math.angle": _if_complex(tf.Angle, lambda x: tf.Atan2(tf.ZerosLike(x), x)),
        "BitwiseInvert BitwiseNot bitwise.invert": tf.Invert,
        "Conjugate Conj math.conj": _if_complex(tf.Conj),
        "Copy StopGradient identity stop_gradient": tf.Identity,
        "Imag math.imag": _if_complex(tf.Imag, tf.ZerosLike),
        "LogicalNot math.logical_not": lambda x: tf.LogicalNot(truths(x)),
        "Negative math.negative": tf.Neg,
        "Real math.real": _if_complex(tf.Real),
        "Sign math.sign": tf.Sign,
        "Square math.square": lambda x: tf.Square(counted(x)),
        "Trunc": _if_float(lambda x: where(tf.Less(x, 0), tf.Ceil(x), tf.Floor(x))),
    },
)
ops(
    lambda function: lambda call, x: function(inexact(call, x)),
    {
        "Arccos math.acos": tf.Acos,
        "Arccosh math.acosh": tf.Acosh,
        "Arcsin math.asin": tf.Asin,
        "Arcsinh math.asinh": tf.Asinh,
        "Arctan math.atan": tf.Atan,
        "Arctanh math.atanh": tf.Atanh,
        "Ceil math.ceil": tf.Ceil,
        "Cos math.cos": tf.Cos,
        "Cosh math.cosh": tf.Cosh,
        "Deg2rad": lambda x: x * (math.pi / 180),
        "Erf math.erf": tf.Erf,
        "Erfc math.erfc": tf.Erfc,
        "Erfinv math.erfinv": tf.Erfinv,
        "Exp math.exp": tf.Exp,
        "Exp2": lambda x: tf.Pow(2, x),
        "Expm1 math.expm1": tf.Expm1,
        "Fabs": tf.Abs,
        "Floor math.floor": tf.Floor,
        "Isfinite math.is_finite": tf.IsFinite,
        "Isinf math.is_inf": tf.IsInf,
        "Isnan math.is_nan": tf.IsNan,
        "Lgamma math.lgamma": tf.Lgamma,
        "Log math.log": tf.Log,
        "Log10": lambda x: tf.Log(x) / math.log(10),
        "Log1p math.log1p": tf.Log1p,
        "Log2": lambda x: tf.Log(x) / math.log(2),
        "Rad2deg": lambda x: x * (180 / math.pi),
        "Reciprocal math.reciprocal": tf.Reciprocal,
        "Rsqrt math.rsqrt": tf.Rsqrt,
        "Sin math.sin": tf.Sin,
        "Sinh math.sinh": tf.Sinh,
        "Sqrt math.sqrt": tf.Sqrt,
        "Tan math.tan": tf.Tan,
        "Tanh math.tanh": tf.Tanh,
        "math.digamma": tf.Digamma,
        "math.reciprocal_no_nan": lambda x: tf.DivNoNan(1, x),
    },
)
ops(
    lambda function: lambda call, x, y: function(*alike(call, x, y)),
    {
        "Add math.add __operators__.add": tf.AddV2,
        "BitwiseLeftShift LeftShift bitwise.left_shift": tf.LeftShift,
        "BitwiseRightShift RightShift bitwise.right_shift": tf.RightShift,
        "compat.v1.div": lambda x, y: (tf.FloorDiv if x.element.is_integer else tf.RealDiv)(x, y),
        "Maximum math.maximum": tf.Maximum,
        "Minimum math.minimum": tf.Minimum,
        "Multiply math.multiply math.scalar_mul*": tf.Mul,
        "Power math.pow": tf.Pow,
        "Subtract math.subtract": tf.Sub,
        "math.multiply_no_nan": tf.MulNoNan,
        "math.squared_difference": tf.SquaredDifference,
        "math.xdivy": tf.Xdivy,
        "math.xlog1py": tf.Xlog1py,
        "math.xlogy": tf.Xlogy,
        "realdiv": tf.RealDiv,
        "truncatediv": tf.TruncateDiv,
    },
)
ops(
    lambda function: lambda call, x, y: function(*alike(call, x, y, weak=False)),
    {
        "BitwiseAnd bitwise.bitwise_and": tf.BitwiseAnd,
        "BitwiseOr bitwise.bitwise_or": tf.BitwiseOr,
        "BitwiseXor bitwise.bitwise_xor": tf.BitwiseXor,
        "Equal math.equal": tf.Equal,
        "Fmod truncatemod": tf.TruncateMod,
        "Greater math.greater": tf.Greater,
        "GreaterEqual math.greater_equal": tf.GreaterEqual,
        "Less math.less": tf.Less,
        "LessEqual math.less_equal": tf.LessEqual,
        "Mod math.floormod": tf.FloorMod,
        "NotEqual math.not_equal": tf.NotEqual,
    },
)
ops(
    lambda function: lambda _, x, y: function(truths(x), truths(y)),
    {
        "LogicalAnd math.logical_and": tf.LogicalAnd,
        "LogicalOr math.logical_or": tf.LogicalOr,
        "LogicalXor": tf.NotEqual,
    },
)
ops(
    lambda function: lambda call, y, x: function(*(inexact(call, v) for v in alike(call, y, x))),
    {
        "Arctan2 math.atan2": tf.Atan2,
        "Hypot": _hypotenuse,
        "Logaddexp": _log_add_exp,
    },
)


def _division(function: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    def divide(call: Call, x: Any, y: Any) -> Value:
        return function(*(for_division(inexact(call, v)) for v in alike(call, x, y)))

    return divide


ops(
    _division,
    {
        "Divide TrueDivide math.divide math.truediv": tf.RealDiv,
        "DivideNoNan math.divide_no_nan": tf.DivNoNan,
    },
)


@op("FloorDivide math.floordiv compat.v1.floor_div")
def _floor_divide(call: Call, x: Value, y: Value) -> Value:
    """Since Keras 3.16, as in Python, `1 // 0.1` is 9."""
    x, y = alike(call, x, y)
    if call.version < (3, 16) or not x.element.is_float:
        return tf.FloorDiv(x, y)
    return where(tf.Equal(y, 0), x / y, tf.Round((x - tf.FloorMod(x, y)) / y))


@op("math.add_n")
def _add_n(call: Call, inputs: Any) -> Value:
    return tf.AddN(*alike(call, *inputs))


@op("dtypes.complex", imag="y")
def _complex(call: Call, x: Any, y: Any) -> Value:
    return tf.Complex(*alike(call, x, y))


@op("Round math.round math.rint")
def _round(_: Call, x: Value, decimals: int = 0) -> Value:
    if not x.element.is_float and decimals >= 0:
        return x
    if not decimals:
        return tf.Round(x)
    floats, factor = x if x.element.is_float else cast_to(x, F32), 10.0**decimals
    return cast_to(tf.Round(floats * factor) / factor, x.element)


@op("Clip clip_by_value", clip_value_min="x_min", clip_value_max="x_max")
def _clip(_: Call, x: Any, x_min: Any, x_max: Any) -> Value:
    x = counted(tensor(x))
    return clip(x, tensor(x_min, x.element), tensor(x_max, x.element))


@op("Isclose")
def _is_close(
    call: Call, x: Value, y: Value, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Value:
    x, y = alike(call, x, y, weak=False)
    if not x.element.is_float:
        return tf.Equal(x, y)
    close = tf.LessEqual(tf.Abs(x - y), tf.Abs(y) * rtol + atol)
    close = where(tf.IsFinite(y), close, tf.Equal(x, y))
    return tf.LogicalOr(close, tf.LogicalAnd(tf.IsNan(x), tf.IsNan(y))) if equal_nan else close


@op("Where where", x1="x", x2="y")
def _where(call: Call, condition: Value, x: Any = None, y: Any = None) -> Value:
    if x is not None or y is not None:
        return tf.SelectV2(truths(condition), *alike(call, x, y))
    if call.generation == 3:
        raise Unsupported("it is given only a condition")
    return tf.Where(condition)


@op("Select")
def _select(call: Call, condlist: Any, choicelist: Any, default: Any = 0) -> Value:
    *choices, y = alike(call, *choicelist, default)
    for condition, x in reversed(list(zip(condlist, choices, strict=True))):
        y = tf.SelectV2(truths(condition), x, y)
    return y


@op("compat.v1.where")
def _where_v1(call: Call, condition: Any, x: Any = None, y: Any = None) -> Value:
    """A condition that is a vector picks rows."""
    return tf.Where(condition) if x is None else tf.Select(truths(condition), *alike(call, x, y))
