import pytest

from tests.harness import check_conversion, tensor
from tflower.dialects import tf


def residual(make_shared, overwrite):
    def body(x):
        shared = make_shared(tf.Tanh(x))
        changed = tf.Sin(overwrite(tf.Reshape(shared, [-1, 3])))
        return tf.Sum(changed, [0, 1]) + shared

    return body


@pytest.mark.parametrize("batch", [2, None])
@pytest.mark.parametrize("make_shared", [lambda x: x + 1, lambda x: tf.ExpandDims(x, 0) * 3])
@pytest.mark.parametrize("overwrite", [lambda x: x * 2, lambda x: tf.Sub(5, x), tf.Softmax])
def test_a_tensor_survives_arithmetic_on_its_reshape(batch, make_shared, overwrite):
    assert "MAXIMUM" in check_conversion(residual(make_shared, overwrite), tensor(batch, 6)).ops


@pytest.mark.parametrize(
    ("make_shared", "overwrite"), [(tf.Cos, lambda x: x * 2), (lambda x: x + 1, tf.Cos)]
)
def test_no_copy_is_made_where_litert_needs_none(make_shared, overwrite):
    assert "MAXIMUM" not in check_conversion(residual(make_shared, overwrite), tensor(2, 6)).ops
