import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf

TOKENS = tensor(None, 5, 8)


def dense(x):
    return tf.BatchMatMulV2(x, random(8, 8)) + random(8)


def heads(x):
    return tf.Transpose(tf.Reshape(x, [-1, 5, 2, 4]), [0, 2, 1, 3])


def scores(queries, keys):
    return tf.BatchMatMulV2(heads(queries), heads(keys), adj_y=True)


@pytest.mark.parametrize("scale", [lambda x: x * 0.3, lambda x: x / 3.0])
@pytest.mark.parametrize("first", [dense, tf.Tanh])
def test_the_scale_of_scores_goes_into_a_projection(first, scale):
    ops = check_conversion(lambda x: scale(scores(first(x), dense(x))), TOKENS).ops
    assert not {"MUL", "DIV"} & set(ops)


def twice(x):
    projected = dense(x)
    return scores(projected, projected) * 0.3


@pytest.mark.parametrize(
    "body",
    [
        twice,
        lambda x: scores(dense(x), dense(x)) * np.full((2, 1, 1, 1, 1), 0.3, np.float32),
        lambda x: scores(tf.Relu(dense(x)), tf.Tanh(x)) * -0.3,
        lambda x: scores(dense(x), dense(x)) * random(5),
        lambda x: tf.Floor(scores(dense(x), dense(x)) / 3.0),
    ],
)
def test_other_scales_stay(body):
    assert {"MUL", "DIV"} & set(check_conversion(body, TOKENS).ops)


def test_a_bias_passes_a_sum():
    converted = check_conversion(
        lambda x, y: tf.Relu(dense(x) + y - random(8)), TOKENS, tensor(5, 8)
    )
    assert converted.ops == ["FULLY_CONNECTED", "ADD"]


def test_a_scale_and_offset_go_into_all_their_layers():
    def body(x):
        y = x * random(8) + random(8)
        return dense(y), dense(y), dense(y)

    assert check_conversion(body, TOKENS).ops == ["FULLY_CONNECTED"] * 3


def test_a_scale_and_offset_with_another_user_stay():
    def body(x):
        y = x * random(8) + random(8)
        return dense(y) * y

    assert check_conversion(body, TOKENS).ops == ["MUL", "ADD", "FULLY_CONNECTED", "MUL"]


def test_arithmetic_on_two_choices_is_done_ahead():
    def body(x):
        return (
            tf.Sub(1.0, tf.SelectV2(tf.Greater(x, 0.0), tf.Cast(3, DstT=x.element), 0.0)) * -1e4
            - 2.0
        )

    assert check_conversion(body, TOKENS).ops == ["GREATER", "SELECT_V2"]


def test_an_epsilon_stays_out_of_a_bias():
    def body(x, y):
        return tf.Log(
            tf.BatchMatMulV2(x, np.eye(8, dtype=np.float32))
            + np.arange(8.0, dtype=np.float32)
            + y
            + 1e-9
        )

    cancelling = [np.zeros((1, 8), np.float32), -np.arange(8.0, dtype=np.float32)]
    assert check_conversion(body, *cancelling).ops.count("ADD") == 2


def test_arithmetic_on_choices_does_not_multiply_their_size():
    def body(x):
        return tf.SelectV2(tf.Greater(x, 0.0), tf.Cast(3, DstT=x.element), 0.0) * random(8)

    assert "MUL" in check_conversion(body, TOKENS).ops
