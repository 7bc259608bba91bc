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
