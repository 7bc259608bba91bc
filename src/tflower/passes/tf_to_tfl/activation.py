"""Lowering activation functions."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of
from tflower.ir import Operation, Value
from tflower.ir.types import F64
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


@prepare(tf.Relu, tf.Relu6)
def relu_by_clamping(op: Operation, x: Value) -> Replacement:
    if not (x.element.is_integer or x.element is F64):
        return None
    return tf.Maximum(x, 0) if op.definition is tf.Relu else tf.ClipByValue(x, 0, 6)


@prepare(tf.Softmax)
def normalise_rows_of_a_matrix(x: Value) -> Replacement:
    if (x.rank or 0) <= tfl.softmax.max_rank:
        return None
    *leading, length = sizes_of(x)
    return reshape_to(tf.Softmax(reshape_to(x, [multiply(leading), length])), [*leading, length])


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
