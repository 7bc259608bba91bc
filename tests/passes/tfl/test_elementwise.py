import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf


@pytest.mark.parametrize(
    ("body", "ops"),
    [
        (lambda x: x * 2.0 * random(3), ["MUL"]),
        (lambda x: x * random(2, 1) * random(3), ["MUL", "MUL"]),
        (lambda x: tf.Relu(x * -2.0) * -3.0, ["MUL", "MUL"]),
        (lambda x: tf.Square(x - 1.0), ["SQUARED_DIFFERENCE"]),
        (lambda x: tf.Square(tf.Relu(x - 1.0)), ["SUB", "SQUARE"]),
        (lambda x: tf.Exp(tf.Neg(-x)), ["EXP"]),
        (lambda x: tf.LogicalNot(tf.LogicalNot(tf.Less(x, 0))), ["LESS"]),
    ],
)
def test_chains(body, ops):
    assert check_conversion(body, tensor(2, 3)).ops == ops


@pytest.mark.parametrize(("factor", "size"), [(1e25, 1e-30), (1e-25, 1e30)])
def test_factors_whose_product_leaves_the_range_stay_apart(factor, size):
    x = random(3, low=size, high=2 * size)
    assert check_conversion(lambda x: x * factor * factor, x).ops == ["MUL", "MUL"]


def test_rounding_by_a_large_offset_survives():
    converted = check_conversion(lambda x: x + 12582912.0 - 12582912.0, tensor(8))
    assert converted.ops == ["ADD", "SUB"]


@pytest.mark.parametrize("zeros", [lambda x: x * 0.0, lambda x: 0.0 / x])
def test_the_minimum_of_computed_zeros_keeps_their_shape(zeros):
    def body(x):
        return tf.Minimum(np.float32([[-1]]), zeros(x))

    assert check_conversion(body, tensor(None, 4)).ops[1:] == ["MINIMUM"]


def test_a_long_zero_is_made_at_run_time():
    converted = check_conversion(lambda x: tf.Maximum(tf.Mul(0, x), -1), tensor(50_000))
    assert converted.ops == ["FILL", "MUL", "MAXIMUM"]


@pytest.mark.parametrize("shape", [(None,), (None, 1)])
def test_a_product_with_zero_keeps_a_dynamic_size(shape):
    def body(x):
        return tf.Minimum(np.ones((1, 1), np.float32), tf.Tanh(x) * np.zeros((1, 1), np.float32))

    calls = [[random(rows, *shape[1:])] for rows in (1, 3)]
    assert "FILL" in check_conversion(body, tensor(*shape), calls=calls).ops
