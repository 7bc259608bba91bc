"""Arithmetic, in simpler `tf` ops."""

import math
from collections.abc import Callable
from functools import reduce
from operator import add

from tflower.dialects import tf
from tflower.dialects.tf.elementwise import truncated_bits
from tflower.dialects.tf.sizes import ranked_shape
from tflower.ir import ElementType, OpDef, Operation, Value
from tflower.ir.types import F64, I32, I64
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_SYNONYMS = {tf.Rint: tf.Round, tf.Mod: tf.TruncateMod}
_UNLESS_X_IS_ZERO: dict[OpDef, Callable[[Value, Value], Value]] = {
    tf.Xdivy: lambda x, y: x / y,
    tf.Xlogy: lambda x, y: x * tf.Log(y),
    tf.Xlog1py: lambda x, y: x * tf.Log1p(y),
}


@rules(*_SYNONYMS)
def use_synonym(op: Operation) -> Replacement:
    return _SYNONYMS[op.definition](*op.operands)


@rules(tf.AddN)
def add_in_pairs(terms: list[Value]) -> Replacement:
    return reduce(add, terms)


@rules(tf.Reciprocal, tf.Inv)
def reciprocal_as_division(x: Value) -> Replacement:
    return None if x.element.is_integer else 1 / x


@rules(tf.FloorDiv)
def floor_the_rounded_quotient(x: Value, y: Value) -> Replacement:
    """In TensorFlow 1 // 0.1 is 10. LiteRT's FLOOR_DIV uses double precision, and would give 9."""
    return tf.Floor(x / y) if x.element.is_float else None


@rules(tf.DivNoNan)
def expand_div_no_nan(x: Value, y: Value) -> Replacement:
    return tf.SelectV2(tf.Equal(y, 0), 0, x / y)


@rules(tf.MulNoNan)
def expand_mul_no_nan(x: Value, y: Value) -> Replacement:
    return tf.SelectV2(tf.Equal(y, 0), 0, x * y)


@rules(*_UNLESS_X_IS_ZERO)
def give_zero_where_x_is(op: Operation, x: Value, y: Value) -> Replacement:
    return tf.SelectV2(tf.Equal(x, 0), 0, _UNLESS_X_IS_ZERO[op.definition](x, y))


@rules(tf.TruncateDiv)
def round_quotient_towards_zero(x: Value, y: Value) -> Replacement:
    if not x.element.is_float:
        return tf.Div(x, y)
    quotient = x / y
    return tf.SelectV2(tf.Less(quotient, 0), tf.Ceil(quotient), tf.Floor(quotient))


@rules(tf.Round)
def drop_rounding_of_integers(x: Value) -> Replacement:
    return x if x.element.is_integer else None


@rules(tf.Abs, tf.Sign)
def take_sign_of_unsigned(op: Operation, x: Value) -> Replacement:
    if x.element.dtype.kind != "u":
        return None
    return x if op.definition is tf.Abs else tf.Minimum(x, 1)


@rules(tf.IsNan)
def compare_with_itself(x: Value) -> Replacement:
    return tf.NotEqual(x, x)


@rules(tf.IsInf)
def compare_with_infinity(x: Value) -> Replacement:
    return tf.Equal(tf.Abs(x), math.inf)


@rules(tf.ApproximateEqual)
def compare_distance(x: Value, y: Value, tolerance: float) -> Replacement:
    return tf.LessEqual(tf.Abs(x - y), tolerance) if x.element.is_float else None


@rules(tf.Cross)
def multiply_rotated_vectors(a: Value, b: Value) -> Replacement:
    axis = len(ranked_shape(a)) - 1

    def rotated(vectors: Value) -> Value:
        return tf.GatherV2(vectors, [1, 2, 0], axis)

    return rotated(a * rotated(b) - rotated(a) * b)


@rules(tf.Cast)
def clear_bits_before_rounding(x: Value, DstT: ElementType, Truncate: bool) -> Replacement:
    if not Truncate:
        return None
    if count := truncated_bits(x.element, DstT):
        bits = tf.Bitcast(x, type=I64 if x.element is F64 else I32)
        cleared = tf.Bitcast(tf.BitwiseAnd(bits, -(1 << count)), type=x.element)
        x = tf.SelectV2(tf.IsNan(x), x, cleared)
    return tf.Cast(x, DstT=DstT)
