"""Lowering activation functions."""

from tflower.dialects import tf, tfl
from tflower.ir import Value
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.passes.tf_to_tfl.elementwise import log1p
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


@prepare(tf.Softplus)
def expand_softplus(x: Value) -> Replacement:
    """relu(x) + log1p(exp(-|x|)), which neither overflows nor flushes small results to 0."""
    small = tf.Exp(-tf.Abs(x))
    return tf.Relu(x) + log1p(small, magnitude=small)


lower_directly(
    legalize,
    {
        tf.Elu: tfl.elu,
        tf.LeakyRelu: tfl.leaky_relu,
        tf.LogSoftmax: tfl.log_softmax,
        tf.Relu: tfl.relu,
        tf.Relu6: tfl.relu6,
        tf.Sigmoid: tfl.logistic,
        tf.Softmax: tfl.softmax,
        tf.Tanh: tfl.tanh,
    },
)
