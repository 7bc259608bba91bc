import numpy as np
import pytest

from tests.harness import random, tensor
from tests.harness.xla import exported
from tflower.dialects import tf

UNIT = (1, 1, 1, 1)


def conv(x, **attrs):
    return tf.Conv2D(x, random(2, 2, 3, 3), strides=UNIT, padding="SAME", **attrs)


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("batch", [2, None])
def test_batch_norm_folds_into_a_convolution(layout, batch):
    def body(x):
        biased = tf.BiasAdd(conv(x, data_format=layout), random(3), data_format=layout)
        vectors = random(3), random(3), random(3), random(3, low=1, high=2)
        return tf.FusedBatchNormV3(biased, *vectors, is_training=False, data_format=layout)

    ops = exported(body, tensor(batch, 3, 3, 3)).split()
    assert (ops[0 if batch else 1], ops[-1]) == ("convolution", "add")
    assert not {"multiply", "divide", "subtract"} & set(ops) and ops.count("add") == 1


@pytest.mark.parametrize("transpose_b", [False, True])
def test_factors_fold_into_a_dense_layer(transpose_b):
    def body(x):
        return tf.Mul(2.0, tf.MatMul(x, random(3, 3), transpose_b=transpose_b) * random(3))

    assert exported(body, tensor(3, 3)) == "dot_general"


@pytest.mark.parametrize(
    "body, kept",
    [
        (lambda x: conv(x) * random(3, 1), "multiply"),
        (lambda x: conv(x) * np.float32([1, 1e30, 1]), "multiply"),
        (lambda x: conv(x) / np.float32([1, 0, 1]), "divide"),
        (lambda x: tf.RealDiv(random(3), conv(x)), "divide"),
        (lambda x: [y := conv(x), y * random(3)], "multiply"),
    ],
)
def test_what_does_not_fold(body, kept):
    assert exported(body, tensor(1, 3, 3, 3)).endswith(kept)


@pytest.mark.parametrize("shape", [(2, 5, 4, 3), (None, None, None, 3)])
def test_a_convolution_with_one_tap_is_a_product(shape):
    def body(x):
        return tf.Conv2D(x, random(1, 1, 3, 2), strides=(1, 2, 3, 1), padding="VALID")

    assert exported(body, tensor(*shape)).endswith("slice dot_general")
