"""Lowering division that rounds down. LiteRT's FLOOR_DIV agrees with TensorFlow for i32 only."""

from tflower.dialects import tf
from tflower.ir import Size, Value
from tflower.ir.types import F32, I32, I64
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

# Outweighs the rounding of one f32 division and its casts, so that no estimate overshoots.
_MARGIN = 1 + 2**-21
# Each one finds 20 more of the quotient's 63 bits.
_ESTIMATES = 3


@prepare(tf.FloorDiv)
def divide_sizes_in_i32(x: Value, y: Value) -> Replacement:
    if x.element is not I64 or not (_holds_sizes(x) and _holds_sizes(y)):
        return None
    return tf.Cast(tf.FloorDiv(tf.Cast(x, DstT=I32), tf.Cast(y, DstT=I32)), DstT=I64)


def _holds_sizes(value: Value) -> bool:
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
