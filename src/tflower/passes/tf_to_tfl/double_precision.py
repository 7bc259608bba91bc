"""What can be done with f64 although LiteRT has no arithmetic in it: mostly, work on its bits."""

from typing import NamedTuple

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.ir import Array, ElementType, Operation, Val, Value, dense, one_of
from tflower.ir.types import F32, F64, I32, I64
from tflower.passes.constants import is_small
from tflower.passes.rounding import Rounding
from tflower.passes.tf_to_tfl.approximations import LAYERS
from tflower.passes.tf_to_tfl.division import holds_sizes
from tflower.passes.tf_to_tfl.elementwise import EQUALITIES, ORDERINGS
from tflower.passes.tf_to_tfl.integers import SIGN_BIT
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

# From here on, every f64 is a whole number.
_WHOLE = 2.0**52
_QUOTIENT = tf.RealDiv(Val.a, Val.b)


def in_order(bits: Value) -> Value:
    """Integers that compare as the f64 numbers with these bits do. It is its own inverse."""
    return tf.SelectV2(tf.Less(bits, 0), tf.Sub(SIGN_BIT, bits), bits)


def _is_not_nan(x: Value) -> Value:
    narrow = tf.Cast(x, DstT=F32)
    return tf.Equal(narrow, narrow)


@prepare(tf.Neg, tf.Abs)
def change_sign_bit(op: Operation, x: Value) -> Replacement:
    if x.element is not F64:
        return None
    bits = tf.Bitcast(x, type=I64)
    flipped = bits + SIGN_BIT
    return tf.Bitcast(flipped if op.definition is tf.Neg else tf.Maximum(bits, flipped), type=F64)


@prepare(one_of(*EQUALITIES, *ORDERINGS)())
def compare_bits(op: Operation, x: Value, y: Value) -> Replacement:
    if x.element is not F64:
        return None
    ordered = tf.LogicalAnd(_is_not_nan(x), _is_not_nan(y))
    result = op.rebuild(*(in_order(tf.Bitcast(number, type=I64)) for number in (x, y)))
    if op.definition is tf.NotEqual:
        return tf.LogicalOr(result, tf.LogicalNot(ordered))
    return tf.LogicalAnd(result, ordered)


@prepare(tf.Maximum, tf.Minimum)
def select_extreme(op: Operation, x: Value, y: Value) -> Replacement:
    if x.element is not F64:
        return None
    wins = tf.Greater if op.definition is tf.Maximum else tf.Less
    return tf.SelectV2(tf.LogicalOr(wins(x, y), tf.LogicalNot(_is_not_nan(x))), x, y)


@prepare(tf.Floor, tf.Ceil)
def round_through_integers(op: Operation, x: Value) -> Replacement:
    """A quotient is left for `divide_the_integers`. No other rule could compute it."""
    if x.element is not F64 or x.defined_by(tf.RealDiv):
        return None
    is_near = tf.Less(tf.Abs(x), _WHOLE)
    whole = tf.Cast(tf.SelectV2(is_near, x, 0), DstT=I64)
    truncated = tf.Cast(whole, DstT=F64)
    if op.definition is tf.Floor:
        whole -= tf.Cast(tf.Less(x, truncated), DstT=I64)
    else:
        whole += tf.Cast(tf.Greater(x, truncated), DstT=I64)
    return tf.SelectV2(is_near, tf.Cast(whole, DstT=F64), x)


def _as_i32(x: Value) -> Value | None:
    """The integers that an f64 tensor was made of."""
    if x.constant is not None and is_small(x.constant):
        numbers = x.constant.array()
        fits = (np.abs(numbers) < 2**31).all() and (numbers == np.round(numbers)).all()
        return tf.DIALECT.make_constant(dense(numbers, I32)) if fits else None
    cast = x.defined_by(tf.Cast)
    source = cast.operands[0] if cast else x
    fits = np.can_cast(source.element.dtype, np.int32) or holds_sizes(source)
    return tf.Cast(source, DstT=I32) if fits else None


@prepare(tf.Cast(_QUOTIENT))
@prepare(tf.Cast(one_of(tf.Floor, tf.Ceil)(_QUOTIENT)), name="divide_and_round_the_integers")
def divide_the_integers(x: Value, a: Value, b: Value, DstT: ElementType) -> Replacement:
    """`/` on i32, as on the sizes of a tensor, gives f64 in TensorFlow."""
    if x.element is not F64 or not (dividend := _as_i32(a)) or not (divisor := _as_i32(b)):
        return None
    if DstT is F32 and x.defined_by(tf.RealDiv):
        return tf.Cast(dividend, DstT=F32) / tf.Cast(divisor, DstT=F32)
    if DstT is I32:
        # A divisor of 0 gives no integer in TensorFlow either, but it does not fail.
        return _whole_quotient(x, dividend, divisor + tf.Cast(tf.Equal(divisor, 0), DstT=I32))
    # Only then is the quotient sure to fit i32.
    is_positive = b.constant is not None and (b.constant.array() > 0).all()
    if DstT not in (I64, F32) or not is_positive:
        return None
    return tf.Cast(_whole_quotient(x, dividend, divisor), DstT=DstT)


def _whole_quotient(x: Value, dividend: Value, divisor: Value) -> Value:
    """Rounded as `x` is, or else towards 0."""
    if x.defined_by(tf.RealDiv):
        return tf.Div(dividend, divisor)
    floor = tf.FloorDiv(dividend, divisor)
    if x.defined_by(tf.Floor):
        return floor
    return floor + tf.Cast(tf.NotEqual(floor * divisor, dividend), DstT=I32)


_STEPS = Rounding(
    (
        *(tf.Floor, tf.Ceil, tf.Round, tf.Rint, tf.FloorDiv, tf.FloorMod, tf.Bucketize),
        *(tf.Equal, tf.NotEqual, tf.Less, tf.LessEqual, tf.Greater, tf.GreaterEqual),
    ),
    LAYERS,
)


class _Line(NamedTuple):
    """`(x + shift) * scale`, where `x` fits f32 and the rest are f64."""

    x: Value
    shift: Array | None = None
    scale: Array | None = None


def _as_line(y: Value, depth: int = 8) -> _Line | None:
    """With one sum at most, since a second could show how f64 rounded the first."""
    if cast := y.defined_by(tf.Cast):
        x = cast.operands[0]
        return _Line(x) if np.can_cast(x.element.dtype, np.float32) else None
    op = y.op
    if not (op and depth and op.definition in (tf.AddV2, tf.Sub, tf.Mul, tf.RealDiv)):
        return None
    is_swapped = op.operands[1].constant is None
    inner, other = op.operands[::-1] if is_swapped else op.operands
    if other.constant is None or not (line := _as_line(inner, depth - 1)):
        return None
    number, scale = other.constant.array(), np.ones(()) if line.scale is None else line.scale
    if op.definition is tf.Mul:
        return line._replace(scale=scale * number)
    if op.definition is tf.RealDiv:
        return None if is_swapped else line._replace(scale=scale / number)
    if line.shift is not None:
        return None
    if op.definition is tf.AddV2:
        return line._replace(shift=number / scale)
    return _Line(line.x, -number / scale, -scale if is_swapped else line.scale)


def _is_moderate(numbers: Array | None) -> bool:
    """Far from where f32 overflows or loses digits."""
    return numbers is None or bool((np.abs(np.log2(np.abs(numbers[numbers != 0]))) < 64).all())


@prepare(tf.Cast)
def scale_and_shift_in_f32(op: Operation, x: Value) -> Replacement:
    """As in `(x - mean) / std` with NumPy's constants. The shift is added in two parts, so the
    result is within a few units of rounding even where the sum cancels."""
    if x.element is not F64 or op.result.element is not F32 or x.defined_by(tf.Cast):
        return None
    if _STEPS.follows(op.result):  # 41 * (1 / 41) is under 1.
        return None
    with np.errstate(all="ignore"):
        line = _as_line(x)
        if not (line and _is_moderate(line.shift) and _is_moderate(line.scale)):
            return None
    y = cast_to(line.x, F32)
    if line.shift is not None:
        high = line.shift.astype(np.float32)
        y = y + _f32(high)
        y = y + _f32(line.shift - high) if (line.shift != high).any() else y
    return y if line.scale is None else y * _f32(line.scale)


def _f32(numbers: Array) -> Value:
    return tf.DIALECT.make_constant(dense(np.asarray(numbers, np.float32), F32))
