import numpy as np
import pytest

from tests.harness import tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf

DIRECT = {
    tf.Elu: "ELU",
    tf.LeakyRelu: "LEAKY_RELU",
    tf.LogSoftmax: "LOG_SOFTMAX",
    tf.Relu: "RELU",
    tf.Relu6: "RELU6",
    tf.Sigmoid: "LOGISTIC",
    tf.Softmax: "SOFTMAX",
    tf.Tanh: "TANH",
    tf.Selu: "ELU LEAKY_RELU MUL",
    tf.Softsign: "ABS ADD DIV",
}


@pytest.mark.parametrize("op", DIRECT, ids=str)
def test_activation(op):
    assert builtins(op, tensor(None, 5)) == DIRECT[op]


@pytest.mark.parametrize(
    "values", [[-40, -30, -20], [-16, -15.5, -14], [-5, -4.4, -4], [-1, 0, 1], [90, 1e4, 1e30]]
)
def test_softplus_neither_overflows_nor_flushes_to_zero(values):
    assert "LOG" in builtins(tf.Softplus, np.float32(values))


def test_integer_relu():
    assert builtins(tf.Relu, np.int32([-2, 0, 3])) == "MAXIMUM"


def test_softmax_above_the_kernels_rank():
    assert builtins(tf.Softmax, tensor(None, 1, 2, 1, 2, 1, 3)) == "RESHAPE SOFTMAX RESHAPE"
