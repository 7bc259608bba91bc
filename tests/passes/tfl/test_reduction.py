import pytest

from tests.harness import check_conversion, tensor
from tflower.dialects import tf


@pytest.mark.parametrize(
    ("keep_dims", "shape", "ops"),
    [
        (False, [-1, 1, 1, 4], ["MEAN"]),
        (True, [-1, 4], ["MEAN"]),
        (False, [-1, 1, 4, 1], ["MEAN", "RESHAPE"]),
    ],
)
def test_a_reduction_takes_over_the_reshape_after_it(keep_dims, shape, ops):
    def body(x):
        return tf.Reshape(tf.Mean(x, [1, 2], keep_dims=keep_dims), shape)

    assert check_conversion(body, tensor(None, 2, 3, 4)).ops == ops
