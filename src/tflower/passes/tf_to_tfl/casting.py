"""Lowering casts. LiteRT's CAST takes every type but ui64 and complex<f64>."""

import numpy as np

from tflower.dialects import tf, tfl
from tflower.ir import ElementType, Value
from tflower.ir.types import BOOL, F32, F64, I32, I64, U64
from tflower.passes.tf_to_tfl.integers import SIGN_BIT
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


def _times_two_to_the(x: Value, exponent: Value) -> Value:
    """By adding to the exponent's bits, since no kernel multiplies f64."""
    bits = I64 if x.element is F64 else I32
    step = tf.Cast(exponent, DstT=bits) * (1 << np.finfo(x.element.dtype).nmant)
    return tf.Bitcast(tf.Bitcast(x, type=bits) + step, type=x.element)


@prepare(tf.Cast)
def cast_from_ui64(x: Value, DstT: ElementType) -> Replacement:
    if x.element is not U64:
        return None
    signed = tf.Bitcast(x, type=I64)
    if DstT.is_integer or DstT is BOOL:
        return tf.Cast(signed, DstT=DstT)
    # Half of a number that is too large for i64 rounds the same way, if it keeps the lowest bit.
    is_large = tf.Less(signed, 0)
    half = tf.Bitcast(tf.RightShift(x, 1), type=I64)
    odd_half = half + tf.Relu(tf.FloorMod(signed, 2) - tf.FloorMod(half, 2))
    rounded = tf.Cast(tf.SelectV2(is_large, odd_half, signed), DstT=F64 if DstT is F64 else F32)
    return tf.Cast(_times_two_to_the(rounded, is_large), DstT=DstT)


@prepare(tf.Cast)
def cast_to_ui64(x: Value, DstT: ElementType) -> Replacement:
    if DstT is not U64:
        return None
    if x.element.is_integer or x.element is BOOL:
        return tf.Bitcast(tf.Cast(x, DstT=I64), type=U64)
    real = x if x.element is F64 else tf.Cast(x, DstT=F32)
    large = tf.Cast(tf.GreaterEqual(tf.Cast(real, DstT=F32), -SIGN_BIT / 2), DstT=I64)
    return tf.Bitcast(tf.Cast(_times_two_to_the(real, -large), DstT=I64) * (large + 1), type=U64)


@legalize(tf.Cast)
def lower_cast(x: Value, DstT: ElementType) -> Replacement:
    return tfl.cast(x, element=DstT)
