"""Lowering ops on bits. LiteRT has only exclusive or and a right shift, of up to 32 bits."""

import numpy as np

from tflower.dialects import tf, tfl
from tflower.ir import Const, Dense, ElementType, Operation, Val, Value
from tflower.ir.types import I32, I64, U8, U32, bits_of
from tflower.passes.constants import keeps_shape
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

_WORD = 32
_SIGN_BIT = -(2 ** (_WORD - 1))


def _signed_carrier(x: Value) -> ElementType:
    return I64 if bits_of(x.element) > _WORD else I32


@prepare(tf.BitwiseAnd(Val.other, Const.mask))
def split_off_low_bits(other: Value, mask: Dense) -> Replacement:
    """A mask that keeps the lowest bits, or all but those, takes a remainder."""
    pattern, bits = mask.splat(), bits_of(other.element)
    if pattern is None or not keeps_shape(other, mask):
        return None
    for keeps_low, ones in ((True, int(pattern) % 2**bits), (False, ~int(pattern) % 2**bits)):
        if ones & (ones + 1) == 0 and ones < 2 ** (bits - 2):
            wide = tf.Cast(other, DstT=_signed_carrier(other))
            low = tf.FloorMod(wide, ones + 1)
            return tf.Cast(low if keeps_low else wide - low, DstT=other.element)
    return None


@prepare(tf.BitwiseAnd, tf.BitwiseOr, tf.BitwiseXor)
def combine_each_word(op: Operation, x: Value, y: Value) -> Replacement:
    if bits_of(x.element) <= _WORD:
        return None
    words = op.rebuild(tf.Bitcast(x, type=I32), tf.Bitcast(y, type=I32))
    return tf.Bitcast(words, type=x.element)


@prepare(tf.BitwiseAnd, tf.BitwiseOr)
def combine_by_adding(op: Operation, x: Value, y: Value) -> Replacement:
    """x + y is x ^ y and the carries, which are x & y one place higher."""
    a, b = tf.Cast(x, DstT=I32), tf.Cast(y, DstT=I32)
    different = tf.BitwiseXor(a, b)
    both = tf.RightShift(a + b - different, 1)
    if bits_of(x.element) == _WORD:  # The top carry is lost. It is the sign of the greater one.
        is_wrong = tf.RightShift(tf.BitwiseXor(both, tf.Maximum(a, b)), _WORD - 1)
        both = tf.BitwiseXor(both, is_wrong * _SIGN_BIT)
    return tf.Cast(both if op.definition is tf.BitwiseAnd else both + different, DstT=x.element)


@prepare(tf.Invert)
def flip_every_bit(x: Value) -> Replacement:
    ones = ~np.zeros((), x.element.dtype)
    return (tf.Sub if bits_of(x.element) > _WORD else tf.BitwiseXor)(np.asarray(ones), x)


def _places(y: Value) -> Value:
    """How far TensorFlow shifts, in i32."""
    most = bits_of(y.element) - 1
    if most < _WORD - 1:
        y = tf.Cast(y, DstT=I32)
    return tf.Cast(tf.ClipByValue(y, 0, most), DstT=I32)


def _power_of_two(exponent: Value, element: ElementType) -> Value:
    powers = 1 << np.arange(bits_of(element), dtype=element.dtype)
    return tf.GatherV2(powers, exponent, 0)


@prepare(tf.LeftShift)
def shift_by_multiplying(x: Value, y: Value) -> Replacement:
    wide = _signed_carrier(x)
    return tf.Cast(tf.Cast(x, DstT=wide) * _power_of_two(_places(y), wide), DstT=x.element)


@prepare(tf.RightShift)
def shift_each_word(x: Value, y: Value) -> Replacement:
    """A shift by a negative amount does nothing."""
    if bits_of(x.element) <= _WORD:
        return None
    places = _places(y)
    high = tf.GatherV2(tf.Bitcast(x, type=I32), 1, -1)
    if x.element is I64:
        high = tf.RightShift(high, places - _WORD)
    else:
        high = tf.RightShift(tf.Cast(high, DstT=U32), tf.Cast(tf.Relu(places - _WORD), DstT=U32))
    low = tf.RightShift(tf.Cast(x, DstT=U32), tf.Cast(places, DstT=U32))
    upper = tf.Cast(high, DstT=I64) * _power_of_two(tf.Relu(tf.Sub(_WORD, places)), I64)
    lower = tf.Cast(low, DstT=I64) * tf.Cast(tf.Less(places, _WORD), DstT=I64)
    return tf.Cast(upper + lower, DstT=x.element)


@prepare(tf.PopulationCount)
def count_by_table(x: Value) -> Replacement:
    table = np.bitwise_count(np.arange(256)).astype(np.int32)
    counts = tf.GatherV2(table, tf.Cast(tf.Bitcast(x, type=U8), DstT=I32), 0)
    return tf.Cast(counts if bits_of(x.element) == 8 else tf.Sum(counts, [-1]), DstT=U8)


lower_directly(legalize, {tf.BitwiseXor: tfl.bitwise_xor, tf.RightShift: tfl.right_shift})
lower_directly(legalize, {tf.Bitcast: tfl.bitcast}, renamed={"type": "element"})
