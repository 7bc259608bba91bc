"""Expressing erf and erfc in arithmetic, by polynomials that are fitted when first needed."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from tflower.dialects import tf
from tflower.ir import Operation, Value
from tflower.ir.types import F32, F64
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

# Higher ones gain nothing over the rounding of each type.
_TAIL_DEGREES = {F32: 9, F64: 20}
_CENTRE_DEGREES = {F32: 5, F64: 10}
_PIVOT = 3.0
"""The x that `_tail` maps to the middle of its polynomial's range."""
_FRACTION_TERMS = 200


def _scaled_erfc(x: float) -> float:
    """exp(x²) erfc(x). Far out both factors leave the floats, but a continued fraction holds."""
    if x < _PIVOT:
        return math.exp(x * x) * math.erfc(x)
    denominator = x
    for term in range(_FRACTION_TERMS, 0, -1):
        denominator = x + term / 2 / denominator
    return 1 / (math.sqrt(math.pi) * denominator)


def _tail_factor(u: float) -> float:
    shifted = 2 * _PIVOT / (u + 1)
    return _scaled_erfc(shifted - _PIVOT) * shifted


def _centre_factor(square: float) -> float:
    return math.erf(math.sqrt(square)) / math.sqrt(square)


@cache
def _fitted(function: Callable[[float], float], degree: int, low: int) -> list[float]:
    """Its interpolation at Chebyshev's points of [low, 1], highest power first."""
    series = np.polynomial.Chebyshev.interpolate(np.vectorize(function), degree, [low, 1])
    return list(series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist())


def _polynomial(x: Value, coefficients: list[float]) -> Value:
    total = x * coefficients[0]
    for coefficient in coefficients[1:-1]:
        total = (total + coefficient) * x
    return total + coefficients[-1]


def _tail(magnitude: Value) -> Value:
    """erfc from 0 to infinity, with a small relative error all the way."""
    inverse = 1 / (magnitude + _PIVOT)
    coefficients = _fitted(_tail_factor, _TAIL_DEGREES[magnitude.element], -1)
    factor = _polynomial(inverse * (2 * _PIVOT) - 1, coefficients)
    return tf.Exp(-tf.Square(magnitude)) * inverse * factor


@rules(tf.Erf, tf.Erfc)
def expand_error_function(op: Operation, x: Value) -> Replacement:
    if not x.element.is_float:
        return None
    wide = x if x.element in _TAIL_DEGREES else tf.Cast(x, DstT=F32)
    magnitude = tf.Abs(wide)
    tail = _tail(magnitude)
    if op.definition is tf.Erfc:
        result = tf.SelectV2(tf.Less(wide, 0), tf.Sub(2, tail), tail)
    else:  # 1 - erfc would cancel near 0.
        coefficients = _fitted(_centre_factor, _CENTRE_DEGREES[wide.element], 0)
        centre = wide * _polynomial(tf.Square(wide), coefficients)
        result = tf.SelectV2(tf.Less(magnitude, 1), centre, tf.Sign(wide) * tf.Sub(1, tail))
    return tf.Cast(result, DstT=x.element)
