"""Quotients of sizes. Python's `/` divides i32 tensors in f64, for which LiteRT has no kernel."""

import numpy as np

from tflower.dialects import tf
from tflower.ir import ElementType, Operation, Val, Value, dense, one_of
from tflower.ir.types import F32, F64, I32
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

_QUOTIENT = tf.RealDiv(Val.dividend, Val.divisor)


def _as_integer(x: Value) -> Value | None:
    """The quotient of two such numbers never rounds to the other side of an integer."""
    if x.element is not F64:
        return None
    if cast := x.defined_by(tf.Cast):
        return cast.operands[0] if cast.operands[0].element is I32 else None
    if x.constant is None or x.constant.shape or not x.constant.bound() < 2**31:
        return None
    number = x.constant.array()
    return tf.DIALECT.make_constant(dense(number, I32)) if np.trunc(number) == number != 0 else None


@prepare(one_of(tf.Floor, tf.Ceil)(_QUOTIENT))
def round_quotient_of_integers(op: Operation, dividend: Value, divisor: Value) -> Replacement:
    a, b = _as_integer(dividend), _as_integer(divisor)
    if not (a and b):
        return None
    rounded = tf.FloorDiv(a, b)
    if op.definition is tf.Ceil:
        rounded += tf.Cast(tf.NotEqual(rounded * b, a), DstT=I32)
    return tf.Cast(rounded, DstT=F64)


@prepare(tf.Cast(_QUOTIENT))
def cast_quotient_of_integers(dividend: Value, divisor: Value, DstT: ElementType) -> Replacement:
    a, b = _as_integer(dividend), _as_integer(divisor)
    if not (a and b):
        return None
    if DstT is F32:
        return tf.Cast(a, DstT=F32) / tf.Cast(b, DstT=F32)
    return tf.Cast(tf.Div(a, b), DstT=DstT) if DstT.is_integer else None
