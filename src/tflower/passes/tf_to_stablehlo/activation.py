"""Lowering activation functions, and softmax."""

from tflower.dialects import stablehlo, tf
from tflower.ir import Operation, Value
from tflower.passes.stablehlo.building import splat_like
from tflower.passes.tf_to_stablehlo.elementwise import widened
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


def _real_splat(x: Value, number: int) -> Value:
    if not (x.element.is_float or x.element.is_integer):
        raise Unsupported(f"it is not defined for {x.element}")
    return splat_like(x, number)


@legalize(tf.Relu)
def lower_relu(x: Value) -> Replacement:
    return stablehlo.maximum(x, _real_splat(x, 0))


@legalize(tf.Relu6)
def lower_relu6(x: Value) -> Replacement:
    return stablehlo.clamp(_real_splat(x, 0), x, _real_splat(x, 6))


@legalize(tf.Elu, tf.LeakyRelu)
def lower_leaky_unit(op: Operation, x: Value) -> Replacement:
    if not x.element.is_float:
        return None
    below = tf.Expm1(x) if op.definition is tf.Elu else x * op.attrs["alpha"]
    return tf.SelectV2(tf.Greater(x, 0), x, below)


@legalize(tf.Softplus)
def lower_softplus(x: Value) -> Replacement:
    return tf.Relu(x) + tf.Log1p(tf.Exp(-tf.Abs(x))) if x.element.is_float else None


@legalize(tf.Softmax, tf.LogSoftmax)
def lower_softmax(op: Operation, x: Value) -> Replacement:
    if not x.element.is_float:
        return None
    logits = widened(x)
    shifted = logits - tf.Max(logits, [-1], keep_dims=True)
    powers = tf.Exp(shifted)
    total = tf.Sum(powers, [-1], keep_dims=True)
    result = powers / total if op.definition is tf.Softmax else shifted - tf.Log(total)
    return tf.Cast(result, DstT=x.element)
