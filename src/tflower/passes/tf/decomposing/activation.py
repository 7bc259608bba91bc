"""Activations, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.ir import Value
from tflower.kernels.activation import SELU_ALPHA, SELU_SCALE
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.Selu)
def expand_selu(x: Value) -> Replacement:
    return tf.LeakyRelu(tf.Elu(x), alpha=SELU_ALPHA) * SELU_SCALE


@rules(tf.Softsign)
def expand_softsign(x: Value) -> Replacement:
    return x / (tf.Abs(x) + 1)
