"""The ops of old frozen graphs, in today's."""

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import ranked_shape
from tflower.ir import ElementType, Value
from tflower.ir.types import F32
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.BatchNormWithGlobalNormalization)
def scale_and_shift(
    x: Value,
    mean: Value,
    variance: Value,
    offset: Value,
    scale: Value,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Replacement:
    factor = tf.Rsqrt(variance + variance_epsilon)
    if scale_after_normalization:
        factor = factor * scale
    return x * factor + (offset - mean * factor)


@rules(tf.SparseMatMul)
def multiply_densely(x: Value, y: Value, transpose_a: bool, transpose_b: bool) -> Replacement:
    x, y = tf.Cast(x, DstT=F32), tf.Cast(y, DstT=F32)
    return tf.MatMul(x, y, transpose_a=transpose_a, transpose_b=transpose_b)


@rules(tf.Dequantize)
def dequantize_by_arithmetic(
    x: Value, low: Value, high: Value, mode: str, narrow_range: bool, axis: int, dtype: ElementType
) -> Replacement:
    shape = [] if axis == -1 else [-1, *[1] * (len(ranked_shape(x)) - 1 - axis)]
    low, high = tf.Reshape(low, shape), tf.Reshape(high, shape)
    least, most = float(np.iinfo(x.element.dtype).min), float(np.iinfo(x.element.dtype).max)
    stored = tf.Cast(x, DstT=F32)
    if mode == "SCALED":
        step = tf.Maximum(low / (least + narrow_range), high / most) if least else high / most
        return tf.Cast(stored * step, DstT=dtype)
    step = (high - low) / (most - least)
    if mode == "MIN_FIRST":
        nearest = tf.Floor(tf.Abs(low / step) + 0.5) * tf.Sign(low)
        low = tf.SelectV2(tf.Equal(high, low), low, nearest * step)
    return tf.Cast((stored - least) * step + low, DstT=dtype)
