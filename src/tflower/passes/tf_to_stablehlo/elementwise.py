"""Lowering elementwise ops. StableHLO never broadcasts by itself."""

from functools import reduce
from operator import mul

from tflower.dialects import stablehlo, tf
from tflower.dialects.tf.layout import channel_axis
from tflower.ir import ElementType, Operation, Value
from tflower.ir.types import F32, I32, I64, Kind, bits_of
from tflower.passes.stablehlo.building import broadcast, broadcast_together, splat_like
from tflower.passes.stablehlo.sizes import converted, extents_of
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)

_TWINS = {
    tf.Abs: stablehlo.abs_,
    tf.Ceil: stablehlo.ceil,
    tf.Cos: stablehlo.cosine,
    tf.Exp: stablehlo.exponential,
    tf.Expm1: stablehlo.exponential_minus_one,
    tf.Floor: stablehlo.floor,
    tf.IsFinite: stablehlo.is_finite,
    tf.Log: stablehlo.log,
    tf.Log1p: stablehlo.log_plus_one,
    tf.LogicalNot: stablehlo.not_,
    tf.Neg: stablehlo.negate,
    tf.Round: stablehlo.round_nearest_even,
    tf.Rsqrt: stablehlo.rsqrt,
    tf.Sigmoid: stablehlo.logistic,
    tf.Sign: stablehlo.sign,
    tf.Sin: stablehlo.sine,
    tf.Sqrt: stablehlo.sqrt,
    tf.Tan: stablehlo.tan,
    tf.Tanh: stablehlo.tanh,
    tf.AddV2: stablehlo.add,
    tf.Sub: stablehlo.subtract,
    tf.Mul: stablehlo.multiply,
    tf.Div: stablehlo.divide,
    tf.RealDiv: stablehlo.divide,
    tf.TruncateMod: stablehlo.remainder,
    tf.Atan2: stablehlo.atan2,
    tf.Pow: stablehlo.power,
    tf.Maximum: stablehlo.maximum,
    tf.Minimum: stablehlo.minimum,
    tf.LogicalAnd: stablehlo.and_,
    tf.LogicalOr: stablehlo.or_,
    tf.SelectV2: stablehlo.select,
    tf.BitwiseAnd: stablehlo.and_,
    tf.BitwiseOr: stablehlo.or_,
    tf.BitwiseXor: stablehlo.xor,
    tf.Invert: stablehlo.not_,
    tf.Complex: stablehlo.complex_,
    tf.Real: stablehlo.real,
    tf.Imag: stablehlo.imag,
    tf.ComplexAbs: stablehlo.abs_,
}
_DIRECTIONS = {
    tf.Equal: "EQ",
    tf.NotEqual: "NE",
    tf.Less: "LT",
    tf.LessEqual: "LE",
    tf.Greater: "GT",
    tf.GreaterEqual: "GE",
}
# XLA's integer power reads only the low 6 bits of its exponent.
_DIGIT_BITS = 5
_RADIX = 1 << _DIGIT_BITS


def is_unsigned(x: Value) -> bool:
    return x.element.dtype.kind == "u"


def widened(x: Value) -> Value:
    """Half precision is too narrow for a long sum."""
    return tf.Cast(x, DstT=F32) if x.element.is_float and bits_of(x.element) < 32 else x


@legalize(tf.Pow)
def raise_integers_digit_by_digit(x: Value, y: Value) -> Replacement:
    if not x.element.is_integer or (y.constant is not None and y.constant.bound() <= _RADIX):
        return None
    base, rest = broadcast_together(x, y)
    radix, factors = splat_like(rest, _RADIX), []
    for _ in range(0, bits_of(y.element), _DIGIT_BITS):
        factors.append(stablehlo.power(base, stablehlo.remainder(rest, radix)))
        base, rest = stablehlo.power(base, radix), stablehlo.divide(rest, radix)
    return reduce(mul, factors)


@legalize(*_TWINS)
def lower_directly(op: Operation) -> Replacement:
    return _TWINS[op.definition](*broadcast_together(*op.operands))


@legalize(*_DIRECTIONS)
def lower_comparison(op: Operation, x: Value, y: Value) -> Replacement:
    if op.attrs.get("incompatible_shape_error") is False and op.result.shape is None:
        raise Unsupported("it compares shapes that may not broadcast")
    direction = _DIRECTIONS[op.definition]
    return stablehlo.compare(*broadcast_together(x, y), comparison_direction=direction)


@legalize(tf.Square)
def square_by_multiplying(x: Value) -> Replacement:
    return x * x


def conjugate(x: Value) -> Value:
    if x.element.kind is not Kind.COMPLEX:
        return x
    return stablehlo.complex_(stablehlo.real(x), stablehlo.negate(stablehlo.imag(x)))


@legalize(tf.SquaredDifference)
def lower_squared_difference(x: Value, y: Value) -> Replacement:
    difference = x - y
    return conjugate(difference) * difference


@legalize(tf.BiasAdd)
def lower_bias_add(x: Value, bias: Value, data_format: str) -> Replacement:
    sizes = extents_of(x)
    return stablehlo.add(x, broadcast(bias, sizes, [channel_axis(data_format, len(sizes))]))


@legalize(tf.Select)
def lower_select(condition: Value, x: Value, y: Value) -> Replacement:
    """A vector picks rows."""
    if condition.rank == 1 != x.rank:
        condition = broadcast(condition, extents_of(x), [0])
    return stablehlo.select(condition, x, y)


@legalize(tf.ClipByValue)
def lower_clip(x: Value, low: Value, high: Value) -> Replacement:
    """Where the bounds cross, TensorFlow gives the lower one, and `clamp` the upper."""
    return stablehlo.clamp(*broadcast_together(low, x, tf.Maximum(low, high)))


def _differ_in_sign(remainder: Value, divisor: Value) -> Value:
    opposite = tf.NotEqual(tf.Less(remainder, 0), tf.Less(divisor, 0))
    return tf.LogicalAnd(tf.NotEqual(remainder, 0), opposite)


@legalize(tf.FloorDiv)
def lower_floor_division(x: Value, y: Value) -> Replacement:
    """Of integers. That of floats is decomposed before."""
    quotient = tf.Div(x, y)
    if is_unsigned(x):
        return quotient
    return tf.SelectV2(_differ_in_sign(x - quotient * y, y), quotient - 1, quotient)


@legalize(tf.FloorMod)
def lower_floor_modulo(x: Value, y: Value) -> Replacement:
    x, y = broadcast_together(x, y)
    rest = stablehlo.remainder(x, y)
    return rest if is_unsigned(x) else tf.SelectV2(_differ_in_sign(rest, y), rest + y, rest)


@legalize(tf.Cast)
def lower_cast(x: Value, DstT: ElementType) -> Replacement:
    if not DstT.is_number:
        return None
    if x.element.kind is Kind.COMPLEX and DstT.kind is not Kind.COMPLEX:
        x = stablehlo.real(x)
    if x.element.is_float and DstT.is_integer and DstT is not I32 and bits_of(DstT) <= 32:
        x = converted(x, I64 if bits_of(DstT) == 32 else I32)  # TensorFlow wraps, and XLA clamps.
    return converted(x, DstT)
