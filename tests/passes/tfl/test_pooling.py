import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf

IMAGE = tensor(None, 5, 6, 20)


def pooled(window=1, outputs=16, between=lambda x: x, pool=tf.AvgPool, padding="SAME"):
    def body(x):
        y = tf.Conv2D(x, random(window, window, 20, outputs), strides=(1, 1, 1, 1), padding="SAME")
        sizes = {"ksize": (1, 3, 3, 1), "strides": (1, 2, 2, 1), "padding": padding}
        return tf.Relu(pool(between(y + random(outputs)), **sizes))

    return check_conversion(body, IMAGE).ops


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_an_average_comes_before_a_pointwise_convolution(padding):
    assert pooled(padding=padding) == ["AVERAGE_POOL_2D", "CONV_2D"]


@pytest.mark.parametrize(
    "form", [{"window": 3}, {"outputs": 2}, {"between": tf.Relu}, {"pool": tf.MaxPool}]
)
def test_other_pools_stay(form):
    assert pooled(**form)[0] == "CONV_2D"
