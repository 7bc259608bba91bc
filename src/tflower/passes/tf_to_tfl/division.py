"""Lowering divisions and remainders. LiteRT's kernels divide integers of up to 32 bits."""

from tflower.dialects import tf
from tflower.ir import Operation, Size, Value
from tflower.ir.types import F32, I32, I64, U64
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

# Outweighs the rounding of one f32 division and its casts, so that no estimate overshoots.
_MARGIN = 1 + 2**-21
# Each one finds 20 more of the quotient's 63 bits.
_ESTIMATES = 3


@prepare(tf.FloorDiv)
def divide_sizes_in_i32(x: Value, y: Value) -> Replacement:
    if x.element is not I64 or not (holds_sizes(x) and holds_sizes(y)):
        return None
    return tf.Cast(tf.FloorDiv(tf.Cast(x, DstT=I32), tf.Cast(y, DstT=I32)), DstT=I64)


def holds_sizes(value: Value) -> bool:
    entries = value.entries()
    return entries is not None and all(map(_is_size_of_an_axis, entries))


def _is_size_of_an_axis(size: Size) -> bool:
    if isinstance(size, int):
        return 0 <= size < 2**31
    return size.scale == 1 and len(size.symbols) == 1


@prepare(tf.FloorDiv)
def divide_by_long_division(x: Value, y: Value) -> Replacement:
    """Exact for every i64: estimate in f32, subtract in i64, and round what little is left."""
    if x.element is not I64:
        return None
    divisor = tf.Cast(y, DstT=F32)
    enlarged = divisor * _MARGIN
    parts, rest = [], x
    for _ in range(_ESTIMATES):
        parts.append(tf.Cast(tf.Cast(rest, DstT=F32) / enlarged, DstT=I64))
        rest = rest - parts[-1] * y
    multiple = tf.Cast(rest, DstT=F32) - tf.Cast(tf.FloorMod(rest, y), DstT=F32)
    return tf.AddN(*parts, tf.Cast(tf.Round(multiple / divisor), DstT=I64))


@prepare(tf.Div)
def divide_a_multiple(x: Value, y: Value) -> Replacement:
    """Without its remainder, the dividend gives the same whichever way the quotient rounds."""
    return tf.FloorDiv(x - tf.TruncateMod(x, y), y) if x.element is I64 else None


@prepare(tf.TruncateMod)
def give_remainder_the_dividends_sign(x: Value, y: Value) -> Replacement:
    if x.element.is_float:
        size = tf.FloorMod(tf.Abs(x), tf.Abs(y))
        return tf.SelectV2(tf.Less(x, 0), -size, size)
    if x.element is not I64:
        return x - tf.Div(x, y) * y
    rest = tf.FloorMod(x, y)
    is_right = tf.LogicalOr(tf.Equal(rest, 0), tf.Equal(tf.Less(x, 0), tf.Less(y, 0)))
    return tf.SelectV2(is_right, rest, rest - y)


@prepare(tf.FloorDiv, tf.FloorMod)
def divide_half_as_signed(op: Operation, x: Value, y: Value) -> Replacement:
    """Half of a ui64 fits i64. Twice its quotient is at most 1 short."""
    if x.element is not U64:
        return None
    divisor = tf.Cast(y, DstT=I64)
    half = tf.FloorDiv(tf.Cast(tf.RightShift(x, 1), DstT=I64), divisor)
    estimate = tf.Cast(tf.SelectV2(tf.Less(divisor, 0), 0, half * 2), DstT=U64)
    quotient = estimate + tf.Cast(tf.GreaterEqual(x - estimate * y, y), DstT=U64)
    return quotient if op.definition is tf.FloorDiv else x - quotient * y


@prepare(tf.Div)
def round_unsigned_down(x: Value, y: Value) -> Replacement:
    return tf.FloorDiv(x, y) if x.element.dtype.kind == "u" else None
