"""Expressing erf and erfc in arithmetic."""

import math

from tflower.dialects import tf
from tflower.ir import Operation, Value
from tflower.ir.types import F32, F64
from tflower.passes.tf.polynomials import approximated
from tflower.passes.tf.precision import in_full_precision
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


def _tail(magnitude: Value) -> Value:
    """erfc from 0 to infinity, with a small relative error all the way."""
    inverse = 1 / (magnitude + _PIVOT)
    degree = _TAIL_DEGREES[magnitude.element]
    factor = approximated(_tail_factor, inverse * (2 * _PIVOT) - 1, degree, -1)
    return tf.Exp(-tf.Square(magnitude)) * inverse * factor


def _erfc(x: Value) -> Value:
    tail = _tail(tf.Abs(x))
    return tf.SelectV2(tf.Less(x, 0), tf.Sub(2, tail), tail)


def _erf(x: Value) -> Value:
    """1 - erfc would cancel near 0."""
    magnitude = tf.Abs(x)
    centre = x * approximated(_centre_factor, tf.Square(x), _CENTRE_DEGREES[x.element], 0)
    return tf.SelectV2(tf.Less(magnitude, 1), centre, tf.Sign(x) * tf.Sub(1, _tail(magnitude)))


@rules(tf.Erf, tf.Erfc)
def expand_error_function(op: Operation, x: Value) -> Replacement:
    return in_full_precision(_erf if op.definition is tf.Erf else _erfc, x)
