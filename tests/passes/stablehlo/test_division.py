import numpy as np
import pytest

from tests.harness.xla import exported
from tflower.dialects import tf
from tflower.ir.types import I32

MULTIPLES = np.float32([41, 82, -41, 164])


@pytest.mark.parametrize(
    "body",
    [
        lambda x: tf.Floor(x / 41),
        lambda x: tf.Ceil(tf.Reshape(x / 41 * 2, [2, 2])),
        lambda x: tf.Cast(x / np.float32([41, 82, 41, 41]), DstT=I32),
    ],
)
def test_a_quotient_that_is_rounded_is_exact(body):
    assert "optimization_barrier" in exported(body, MULTIPLES)


@pytest.mark.parametrize("body", [lambda x: x / 41, lambda x: tf.Floor(x / 4)])
def test_other_divisions_are_left_to_xla(body):
    assert "optimization_barrier" not in exported(body, MULTIPLES)
