"""Arithmetic, in simpler `tf` ops."""

from functools import reduce
from operator import add

from tflower.dialects import tf
from tflower.ir import Value
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.AddN)
def add_in_pairs(terms: list[Value]) -> Replacement:
    return reduce(add, terms)


@rules(tf.Reciprocal)
def reciprocal_as_division(x: Value) -> Replacement:
    return 1 / x if x.element.is_float else None


@rules(tf.FloorDiv)
def floor_the_rounded_quotient(x: Value, y: Value) -> Replacement:
    """In TensorFlow 1 // 0.1 is 10. LiteRT's FLOOR_DIV uses double precision, and would give 9."""
    return tf.Floor(x / y) if x.element.is_float else None


@rules(tf.DivNoNan)
def expand_div_no_nan(x: Value, y: Value) -> Replacement:
    return tf.SelectV2(tf.Equal(y, 0), 0, x / y)
