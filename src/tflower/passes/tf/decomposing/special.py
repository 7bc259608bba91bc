"""Special functions, as their leading terms and a polynomial for what those leave."""

import math
from collections.abc import Callable
from functools import cache

from tflower.dialects import tf
from tflower.ir import OpDef, Operation, Value
from tflower.ir.types import F32, F64
from tflower.kernels.special import digamma, inverse_erf, normal_quantile
from tflower.passes.tf.decomposing.trigonometry import infinite_if
from tflower.passes.tf.polynomials import approximated
from tflower.passes.tf.precision import in_full_precision
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_GAMMA_DEGREES = {F32: 7, F64: 14}
_ROOTS_DEGREES = {F32: 10, F64: 22}
_QUANTILE_DEGREES = {F32: 16, F64: 40}

_SHIFT = 2.0
"""Keeps the poles of the gamma function away from the range of its polynomials."""
_VAST = 1e30
"""Beside lgamma(x), log(x) is lost from here. Further on, XNNPACK's may be infinite."""
_BETWEEN_ROOTS, _AROUND_ROOTS = 1.5, 0.75
_DEPTH_SHIFT = 6.0
# Of -log(p), for the least normal p.
_DEEPEST = {F32: 88, F64: 708}


def _lgamma_rest(u: float) -> float:
    a = _SHIFT / u - _SHIFT
    return math.lgamma(1 + a) - (a + 0.5) * (math.log(a + _SHIFT) - 1)


def _lgamma_without_roots(u: float) -> float:
    x = _BETWEEN_ROOTS + _AROUND_ROOTS * u
    return math.lgamma(x) / ((x - 1) * (x - 2))


def _digamma_rest(u: float) -> float:
    a = _SHIFT / u - _SHIFT
    return digamma(1 + a) - math.log(a + _SHIFT)


def _angle_from_pole(x: Value) -> Value:
    return (x - tf.Round(x)) * math.pi


def _lgamma(x: Value) -> Value:
    """From lgamma(1 + |x|): one step down for a positive x, and by reflection for the others."""
    size, is_positive = tf.Abs(x), tf.Greater(x, 0)
    shifted = size + _SHIFT
    rest = approximated(_lgamma_rest, _SHIFT / shifted, _GAMMA_DEGREES[x.element], 0)
    above = (size + 0.5) * (tf.Log(shifted) - 1) + rest
    divisor = tf.SelectV2(is_positive, x, tf.Abs(tf.Sin(_angle_from_pole(x))) / math.pi)
    general = tf.SelectV2(is_positive, above, -above) - tf.Log(tf.Minimum(divisor, _VAST))
    # At 1 and 2 those terms cancel.
    u = (x - _BETWEEN_ROOTS) / _AROUND_ROOTS
    near = (x - 1) * (x - 2) * approximated(_lgamma_without_roots, u, _ROOTS_DEGREES[x.element], -1)
    is_regular = tf.LogicalAnd(tf.Greater(divisor, 0), tf.Less(size, math.inf))
    finite = tf.SelectV2(tf.Less(tf.Abs(u), 1), near, general)
    return tf.SelectV2(is_regular, finite, infinite_if(tf.Equal(x, x), x))


def _digamma(x: Value) -> Value:
    """From digamma(1 + |x|), in the same two ways."""
    shifted = tf.Abs(x) + _SHIFT
    rest = approximated(_digamma_rest, _SHIFT / shifted, _GAMMA_DEGREES[x.element], 0)
    angle = _angle_from_pole(x)
    cotangent = tf.SelectV2(tf.Equal(angle, 0), math.nan, tf.Cos(angle) / tf.Sin(angle))
    finite = tf.Log(shifted) + rest - tf.SelectV2(tf.Greater(x, 0), 1 / x, cotangent * math.pi)
    is_number = tf.Less(tf.Abs(x), math.inf)
    return tf.SelectV2(is_number, finite, infinite_if(tf.Greater(x, 0), x))


def _depth_range(deepest: int) -> tuple[float, float]:
    """The middle of the range of log(depth + _DEPTH_SHIFT), and half its width."""
    low, high = math.log(_DEPTH_SHIFT), math.log(deepest + _DEPTH_SHIFT)
    return (high + low) / 2, (high - low) / 2


@cache
def _inverse_erf_rest(deepest: int) -> Callable[[float], float]:
    middle, radius = _depth_range(deepest)

    def rest(u: float) -> float:
        shifted = math.exp(middle + radius * u)
        depth = shifted - _DEPTH_SHIFT
        y = math.sqrt(-math.expm1(-depth))
        tail = math.exp(-depth) / (1 + y) / 2
        x = inverse_erf(y) if depth < 1 else -normal_quantile(tail) / math.sqrt(2)
        return x / y / math.sqrt(shifted)

    return rest


def _inverse_erf(y: Value, margin: Value) -> Value:
    """`margin` is 1 - y², without cancelling. The depth is minus its logarithm."""
    deepest = _DEEPEST[y.element]
    middle, radius = _depth_range(deepest)
    shifted = tf.Sub(_DEPTH_SHIFT, tf.Log(margin))
    u = (tf.Log(shifted) - middle) / radius
    rest = approximated(_inverse_erf_rest(deepest), u, _QUANTILE_DEGREES[y.element], -1)
    outside = infinite_if(tf.Equal(margin, 0), y)
    return y * tf.SelectV2(tf.Greater(margin, 0), tf.Sqrt(shifted) * rest, outside)


_FORMULAS: dict[OpDef, Callable[[Value], Value]] = {
    tf.Digamma: _digamma,
    tf.Erfinv: lambda y: _inverse_erf(y, tf.Sub(1, y) * (y + 1)),
    tf.Lgamma: _lgamma,
    tf.Ndtri: lambda p: _inverse_erf(p * 2 - 1, p * tf.Sub(1, p) * 4) * math.sqrt(2),
}


@rules(*_FORMULAS)
def expand_function(op: Operation, x: Value) -> Replacement:
    return in_full_precision(_FORMULAS[op.definition], x)
