import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf


@pytest.mark.parametrize(
    ("axis", "epsilon", "fuses"), [(-1, 1e-12, True), (0, 1e-12, False), (1, 1e-7, False)]
)
def test_l2_normalization_is_one_op_for_the_last_axis_and_the_default_epsilon(axis, epsilon, fuses):
    def body(x):
        return x * tf.Rsqrt(tf.Maximum(tf.Sum(tf.Square(x), [axis], keep_dims=True), epsilon))

    calls = [[random(2, 3)], [np.float32([[0, 0, 0], [3e-8, 4e-8, 0], [3e-5, 0, -4e-5]])]]
    ops = check_conversion(body, tensor(None, 3), calls=calls).ops
    assert (ops == ["L2_NORMALIZATION"]) == fuses


def _statistics(x, axes):
    mean = tf.Mean(x, axes, keep_dims=True)
    return mean, tf.Rsqrt(tf.Mean(tf.SquaredDifference(x, mean), axes, keep_dims=True) + 1e-3)


LAYER_NORM = ["MEAN", "SUB", "SQUARE", "MEAN", "ADD", "RSQRT", "MUL"]


def test_a_layer_norm_in_the_form_of_a_batch_norm_leaves_its_constants_to_the_next_layer():
    def body(x):
        mean, root = _statistics(x, [2])
        scale = root * random(6)
        return tf.BatchMatMulV2(x * scale + tf.Sub(random(6), mean * scale), random(6, 4))

    assert check_conversion(body, tensor(None, 5, 6)).ops == [*LAYER_NORM, "FULLY_CONNECTED"]


def _as_fused_batch_norm(x, channels):
    rows = tf.Prod(tf.Slice(tf.Shape(x), [0], [2]), [0]) * (x.shape[-1] // channels)
    ones, zeros = (tf.Fill(tf.Pack(rows), np.float32(number)) for number in (1, 0))
    nothing = np.zeros(0, np.float32)
    operands = [tf.Reshape(x, tf.Pack(1, rows, channels, 1)), ones, zeros, nothing, nothing]
    options = {"data_format": "NCHW", "is_training": True, "epsilon": 1e-3}
    return tf.Reshape(tf.FusedBatchNormV3.build(operands, options).result, tf.Shape(x))


@pytest.mark.parametrize("batch", [2, None])
def test_a_fused_layer_norm_needs_no_reshapes(batch):
    converted = check_conversion(lambda x: _as_fused_batch_norm(x, 6), tensor(batch, 5, 6))
    assert converted.ops == LAYER_NORM


def test_a_norm_over_parts_of_rows_keeps_its_reshapes():
    assert "RESHAPE" in check_conversion(lambda x: _as_fused_batch_norm(x, 3), tensor(2, 5, 6)).ops


@pytest.mark.parametrize("axes", [([0, 1, 3], [0, 2, 3]), ([0, 2, 3], [0, 1, 3])])
def test_a_norm_over_other_axes_keeps_its_reshapes(axes):
    def body(x):
        stack = tf.Reshape(x, [1, 10, 6, 1])
        centred = stack - tf.Mean(stack, axes[0], keep_dims=True)
        variance = tf.Mean(tf.Square(centred), axes[1], keep_dims=True)
        return tf.Reshape(centred * tf.Rsqrt(variance + 1e-3), [2, 5, 6])

    assert "RESHAPE" in check_conversion(body, tensor(2, 5, 6)).ops


def test_a_norm_that_ends_in_another_shape_keeps_it():
    def body(x):
        return tf.Reshape(_as_fused_batch_norm(x, 6), [5, 2, 6])

    assert check_conversion(body, tensor(2, 5, 6)).ops[-1] == "RESHAPE"


def test_ones_that_may_broadcast_their_partner_stay():
    def body(x, y):
        return x * tf.Reshape(tf.Fill(tf.Shape(y), np.float32(1)), [-1, 1])

    calls = [[random(1, 4), random(3)]]
    assert "MUL" in check_conversion(body, tensor(None, 4), tensor(None), calls=calls).ops
