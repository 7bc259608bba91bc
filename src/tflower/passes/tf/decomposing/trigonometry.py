"""Hyperbolic and inverse functions, in forms that neither cancel nor overflow too soon.

XNNPACK's LOG and EXP give a finite number for NaN, and its LOG for infinity too. So those values
take another way to the result.
"""

import math
from collections.abc import Callable

from tflower.dialects import tf
from tflower.ir import OpDef, Operation, Value, dense
from tflower.passes.tf.precision import in_full_precision
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

# Above this, adding 1 changes no f64. Below it, a square fits f32.
_HUGE = 2.0**60


def _other_leg(x: Value) -> Value:
    return tf.Sqrt(tf.Sub(1, x) * (x + 1))


def _cosh(x: Value, tanh: Value) -> Value:
    """exp(x) is cosh(x) (1 + tanh(x)). Its root stays finite for longer than the result."""
    root = tf.Exp(tf.Abs(x) * 0.5)
    return root * (root / (tf.Abs(tanh) + 1))


def _sinh(x: Value) -> Value:
    tanh = tf.Tanh(x)
    return tanh * _cosh(x, tanh)


def _area(size: Value, excess: Value) -> Value:
    """log(1 + excess). For a huge `size`, the excess is twice that, and may have overflowed."""
    is_huge = tf.Greater(size, _HUGE)
    scaled = tf.Log1p(tf.SelectV2(is_huge, size * 0.125, excess))
    return tf.SelectV2(is_huge, scaled + math.log(16), scaled)


def _asinh(x: Value) -> Value:
    size, square = tf.Abs(x), tf.Square(x)
    area = _area(size, size + square / (tf.Sqrt(square + 1) + 1))
    return tf.SelectV2(tf.Less(size, math.inf), tf.Sign(x) * area, x)


def _acosh(x: Value) -> Value:
    beyond = x - 1
    area = _area(x, beyond + tf.Sqrt(beyond * (x + 1)))
    return tf.SelectV2(tf.Less(x, 1), math.nan, tf.SelectV2(tf.Less(x, math.inf), area, x))


def _atanh(x: Value) -> Value:
    size = tf.Abs(x)
    inside = tf.Log1p(size / tf.Sub(1, size) * 2) * 0.5
    return tf.Sign(x) * tf.SelectV2(tf.Less(size, 1), inside, infinite_if(tf.Equal(size, 1), x))


def infinite_if(is_at_end: Value, like: Value) -> Value:
    """For what is not inside a function's domain: infinity at its end, and NaN beyond."""
    return tf.SelectV2(is_at_end, dense(math.inf, like.element), dense(math.nan, like.element))


_FORMULAS: dict[OpDef, Callable[[Value], Value]] = {
    tf.Acos: lambda x: tf.Atan2(_other_leg(x), x),
    tf.Acosh: _acosh,
    tf.Asin: lambda x: tf.Atan2(x, _other_leg(x)),
    tf.Asinh: _asinh,
    tf.Atan: lambda x: tf.Atan2(x, 1),
    tf.Atanh: _atanh,
    tf.Cosh: lambda x: _cosh(x, tf.Tanh(x)),
    tf.Sinh: _sinh,
}


@rules(*_FORMULAS)
def expand_function(op: Operation, x: Value) -> Replacement:
    return in_full_precision(_FORMULAS[op.definition], x)
