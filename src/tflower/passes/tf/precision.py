"""Evaluating a formula of several steps without rounding each of them to half precision."""

from collections.abc import Callable

from tflower.dialects import tf
from tflower.ir import Value
from tflower.ir.types import F32, F64
from tflower.rewrite import Unsupported


def in_full_precision(formula: Callable[[Value], Value], x: Value) -> Value:
    """`formula` is for real numbers, and is given f32 or f64."""
    if not x.element.is_float:
        raise Unsupported(f"it is converted only for real floats, not for {x.element}")
    return tf.Cast(formula(x if x.element is F64 else tf.Cast(x, DstT=F32)), DstT=x.element)
