"""Lowering the tangent.

SIN / COS would not do: on XNNPACK they are off by about 1e-7 wherever they cross 0, and by more
for large angles. So the angle is first reduced exactly, as a 64-bit fraction of half a turn.
"""

import math
from functools import cache

import numpy as np

from tflower.dialects import tf
from tflower.ir import Array, Value
from tflower.ir.types import F32, F64, I32, I64
from tflower.passes.tf.precision import in_full_precision
from tflower.passes.tf_to_tfl.integers import SIGN_BIT
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)

_MANTISSA_BITS = 23
_BIAS = 127
_HALF_TURN = 2**64
_PI_BITS = 320


def _scaled_pi() -> int:
    """Pi times 2 ** _PI_BITS, by Euler's series."""
    total, term, count = 0, 2 << _PI_BITS, 0
    while term:
        total, count = total + term, count + 1
        term = term * count // (2 * count + 1)
    return total


@cache
def _steps() -> tuple[Array, Array]:
    """By exponent, the phase that the mantissa's last place adds: its whole part, and the rest."""
    pi = _scaled_pi()
    whole, rest = np.zeros(256, np.uint64), np.zeros(256, np.float32)
    for exponent in range(1, 255):
        count, left = divmod(_HALF_TURN << _PI_BITS + exponent - _BIAS - _MANTISSA_BITS, pi)
        whole[exponent], rest[exponent] = count % _HALF_TURN, left / pi
    rest[-1] = math.nan
    return whole.view(np.int64), rest


def _tangent(x: Value) -> Value:
    bits = tf.Bitcast(tf.Abs(x), type=I32)
    exponent = tf.RightShift(bits, _MANTISSA_BITS)
    mantissa = tf.FloorMod(bits, 1 << _MANTISSA_BITS) + (1 << _MANTISSA_BITS)
    whole, rest = (tf.GatherV2(table, exponent, 0) for table in _steps())
    phase = tf.Cast(mantissa, DstT=I64) * whole
    correction = tf.Cast(mantissa, DstT=F32) * rest

    def sine(at: Value) -> Value:
        return tf.Sin((tf.Cast(at, DstT=F32) + correction) * (math.pi / _HALF_TURN))

    # A quarter of a turn further, the sine is the cosine, but for its sign.
    return tf.Sign(x) * sine(phase) / tf.Abs(sine(phase + SIGN_BIT))


@prepare(tf.Tan)
def reduce_angle_exactly(x: Value) -> Replacement:
    if x.element is F64:
        raise Unsupported("LiteRT's SIN does not take f64")
    return in_full_precision(_tangent, x)
