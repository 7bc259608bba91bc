import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf
from tflower.ir.types import I32

IMAGE = tensor(2, 4, 4, 3)
POOL = {"ksize": (1, 2, 2, 1), "strides": (1, 2, 2, 1), "padding": "VALID"}
ACTIVATIONS = {
    "RELU": [tf.Relu, lambda x: tf.Maximum(0, x)],
    "RELU6": [
        tf.Relu6,
        lambda x: tf.ClipByValue(x, 0, 6),
        lambda x: tf.Minimum(tf.Relu(x), 6),
        lambda x: tf.Minimum(tf.Maximum(x, 0), 6),
    ],
    "RELU_N1_TO_1": [
        lambda x: tf.ClipByValue(x, -1, 1),
        lambda x: tf.Minimum(tf.Maximum(x, -1), 1),
    ],
}
SPELLINGS = [(name, spelling) for name, ways in ACTIVATIONS.items() for spelling in ways]
PRODUCERS = {
    "AVERAGE_POOL_2D": lambda x, _: tf.AvgPool(x, **POOL),
    "MAX_POOL_2D": lambda x, _: tf.MaxPool(x, **POOL),
    "FULLY_CONNECTED": lambda x, _: tf.BatchMatMulV2(x, random(3, 2)),
    "ADD": tf.AddV2,
    "SUB": tf.Sub,
    "MUL": tf.Mul,
    "DIV": tf.RealDiv,
}


def wide():
    return random(*IMAGE.shape, low=-12, high=12)


@pytest.mark.parametrize(("builtin", "activation"), SPELLINGS)
def test_clamps_are_recognised(builtin, activation):
    assert check_conversion(activation, wide()).ops == [builtin]


@pytest.mark.parametrize("producer", PRODUCERS)
@pytest.mark.parametrize("activation", [spelling for _, spelling in SPELLINGS])
def test_activations_fuse(producer, activation):
    converted = check_conversion(lambda x, y: activation(PRODUCERS[producer](x, y)), wide(), wide())
    assert converted.ops == [producer]


@pytest.mark.parametrize(
    ("body", "ops"),
    [
        (lambda x: tf.ClipByValue(x, -1, 6), ["MINIMUM", "MAXIMUM"]),
        (lambda x: tf.Minimum(tf.Relu(x), 5), ["RELU", "MINIMUM"]),
        (lambda x: tf.Maximum(x, np.zeros((3, 1, 1, 1, 1), np.float32)), ["MAXIMUM"]),
        (lambda x: tf.Maximum(tf.Cast(x, DstT=I32), 0), ["CAST", "MAXIMUM"]),
        (lambda x: tf.ClipByValue(tf.Relu(x + x), -1, 1), ["ADD", "RELU_N1_TO_1"]),
        (lambda x: tf.Maximum(x, x * 0.1), ["LEAKY_RELU"]),
        (lambda x: tf.Maximum(x, x * 1.5), ["MUL", "MAXIMUM"]),
        (lambda x: tf.Relu(tf.Reshape(x + x, [-1])), ["ADD", "RESHAPE"]),
        (lambda x: tf.Relu6(tf.Transpose(x + x, [3, 2, 1, 0])), ["ADD", "TRANSPOSE"]),
    ],
)
def test_near_misses_and_moves(body, ops):
    assert check_conversion(body, wide()).ops == ops


def test_a_result_that_is_also_needed_plain_is_not_fused():
    def body(x):
        doubled = x + x
        return doubled, tf.Relu(doubled)

    assert check_conversion(body, IMAGE).ops == ["ADD", "RELU"]


@pytest.mark.parametrize(
    ("slopes", "is_fused"),
    [((3,), True), ((4, 4, 3), True), ((1, 4, 1, 1), True), ((), True), ((2, 1, 1, 3), False)],
)
def test_prelu_is_recognised_unless_it_varies_along_the_batch(slopes, is_fused):
    converted = check_conversion(lambda x: tf.Relu(x) + tf.Relu(-x) * random(*slopes), wide())
    assert (converted.ops == ["PRELU"]) == is_fused
