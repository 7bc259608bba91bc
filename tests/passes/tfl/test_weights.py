import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf

IMAGE = tensor(2, 5, 4, 4)
WINDOW = {"strides": (1, 1, 1, 1), "padding": "SAME"}
LINEAR = {
    "CONV_2D": lambda x: tf.Conv2D(x, random(3, 3, 4, 4), **WINDOW),
    "DEPTHWISE_CONV_2D": lambda x: tf.DepthwiseConv2dNative(x, random(3, 3, 4, 1), **WINDOW),
    "TRANSPOSE_CONV": lambda x: tf.Conv2DBackpropInput(
        IMAGE.shape, random(3, 3, 4, 4), x, **WINDOW
    ),
    "FULLY_CONNECTED": lambda x: tf.BatchMatMulV2(x, random(4, 4)),
}
conv, dense = LINEAR["CONV_2D"], LINEAR["FULLY_CONNECTED"]


@pytest.mark.parametrize("builtin", LINEAR)
@pytest.mark.parametrize("shape", [(), (4,), (1, 1, 1, 4)])
def test_channel_terms_and_factors_fold(builtin, shape):
    def body(x):
        y = (LINEAR[builtin](x) * random(*shape) + random(*shape)) / random(*shape, low=1, high=2)
        return tf.Relu(y - random(*shape))

    assert check_conversion(body, IMAGE).ops == [builtin]


@pytest.mark.parametrize("shape", [(4, 1), (5, 4, 4), (1, 1, 1, 1, 4)])
def test_constants_that_vary_elsewhere_or_add_rank_stay(shape):
    converted = check_conversion(
        lambda x: (conv(x) * random(*shape), conv(x) + random(*shape)), IMAGE
    )
    assert sorted(converted.ops) == ["ADD", "CONV_2D", "CONV_2D", "MUL"]


def test_a_constant_that_widens_one_channel_stays():
    converted = check_conversion(lambda x: tf.MatMul(x, random(3, 1)) + random(4), tensor(2, 3))
    assert converted.ops == ["FULLY_CONNECTED", "ADD"]


def test_nothing_folds_through_an_activation():
    assert check_conversion(lambda x: tf.Relu(conv(x)) * -2.0, IMAGE).ops == ["CONV_2D", "MUL"]


def test_nothing_folds_into_an_op_with_two_users():
    def body(x):
        shared = conv(x)
        return shared * 2.0, shared + 1.0

    assert check_conversion(body, IMAGE).ops == ["CONV_2D", "MUL", "ADD"]


def test_a_constant_minus_or_over_the_result_stays():
    converted = check_conversion(lambda x: (tf.Sub(1.0, conv(x)), 1.0 / tf.Exp(dense(x))), IMAGE)
    assert converted.ops == ["CONV_2D", "SUB", "FULLY_CONNECTED", "EXP", "DIV"]


def test_a_factor_that_would_overflow_the_weights_stays():
    weights = np.full((2, 2), 1e30, np.float32)
    tiny = random(3, 2, low=1e-30, high=2e-30)
    converted = check_conversion(lambda x: tf.MatMul(x, weights) * 1e20, tiny)
    assert converted.ops == ["FULLY_CONNECTED", "MUL"]


@pytest.mark.parametrize("builtin", ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"])
def test_an_input_factor_folds(builtin):
    assert check_conversion(lambda x: LINEAR[builtin](x * random(4) / 3.0), IMAGE).ops == [builtin]


def test_an_input_term_does_not_fold_through_zero_padding():
    assert check_conversion(lambda x: conv(x * x + random(4)), IMAGE).ops == [
        "MUL",
        "ADD",
        "CONV_2D",
    ]


def test_the_offset_of_a_normalisation_folds_into_the_next_dense_layer():
    converted = check_conversion(lambda x: dense(x * x + random(4)), IMAGE)
    assert converted.ops == ["MUL", "FULLY_CONNECTED"]


def test_an_offset_that_cancels_an_exact_input_stays():
    near_a_million = random(2, 4, low=1e6, high=1e6 + 1)
    converted = check_conversion(lambda x: dense(x + -1e6), near_a_million)
    assert converted.ops == ["ADD", "FULLY_CONNECTED"]


def test_a_bias_per_head_folds_across_the_reshape_into_heads():
    def body(x):
        return tf.Reshape(tf.BatchMatMulV2(x, random(4, 6)), [-1, 5, 2, 3]) + random(2, 3)

    assert check_conversion(body, tensor(None, 5, 4)).ops == ["FULLY_CONNECTED", "RESHAPE"]


def test_a_term_per_row_does_not_cross_a_reshape():
    def body(x):
        return tf.Reshape(tf.MatMul(x, random(4, 6)), [2, 2, 3]) + random(2, 1, 3)

    assert check_conversion(body, tensor(2, 4)).ops == ["FULLY_CONNECTED", "RESHAPE", "ADD"]


def test_large_weights_fold_too():
    def body(x):
        return tf.MatMul(x, random(200, 130)) * random(130) + random(130)

    assert check_conversion(body, tensor(2, 200)).ops == ["FULLY_CONNECTED"]


def test_a_large_offset_stays_even_after_a_product():
    x = random(2, 4, low=1.6e6, high=1.6e6 + 4)
    assert "ADD" in check_conversion(lambda x: dense(x * 0.5 + -8e5), x).ops


@pytest.mark.parametrize(
    ("body", "size"),
    [
        (lambda x: tf.MatMul(x, np.float32([[1], [-1]])) * 1e30, 1e10),
        (lambda x: tf.MatMul(x * np.float32([1e-30, 0]), np.float32([[1e-15], [1]])), 1e30),
        (lambda x: tf.MatMul(x * np.float32([1e-30, 1]), np.float32([[1e-15], [0]])), 1e30),
    ],
)
def test_extreme_factors_stay(body, size):
    assert "MUL" in check_conversion(body, np.full((1, 2), size, np.float32)).ops


def test_widely_shared_weights_are_not_copied_for_each_factor():
    weights = random(64, 64) / 16

    def body(x):
        for step in range(20):
            x = tf.Tanh(tf.MatMul(x * (2.0 + step), weights) / (3.0 + step))
        return x

    assert len(check_conversion(body, tensor(1, 64)).content) < 2 * weights.nbytes
