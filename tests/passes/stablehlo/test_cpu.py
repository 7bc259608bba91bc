import pytest

from tests.harness import random, tensor
from tests.harness.xla import exported
from tflower.dialects import tf

UNIT = (1, 1, 1, 1)


@pytest.mark.parametrize("shape", [(2, 7, 6, 3), (None, None, 6, 3)])
@pytest.mark.parametrize(
    "window",
    [
        {"strides": (1, 2, 2, 1), "padding": "SAME"},
        {"strides": UNIT, "dilations": (1, 1, 2, 1), "padding": "VALID"},
    ],
)
def test_a_depthwise_convolution_is_a_sum_of_products(shape, window):
    ops = exported(
        lambda x: tf.DepthwiseConv2dNative(x, random(2, 3, 3, 1), **window), tensor(*shape)
    )
    assert "convolution" not in ops


@pytest.mark.parametrize("kernel", [(3, 3, 2, 2), (8, 8, 2, 1)])
def test_a_multiplier_or_a_large_window_keeps_the_convolution(kernel):
    def body(x):
        return tf.DepthwiseConv2dNative(x, random(*kernel), strides=UNIT, padding="SAME")

    assert exported(body, tensor(1, 4, 4, 2)) == "convolution"


@pytest.mark.parametrize(
    "image, outputs, window, is_rewritten",
    [
        ((1, 14, 15, 64), 48, {"padding": "SAME"}, True),
        ((2, 14, 15, 64), 24, {"padding": "VALID", "dilations": (1, 2, 3, 1)}, True),
        ((1, 14, 15, 64), 48, {"padding": "SAME", "strides": (1, 2, 2, 1)}, False),
        ((None, 14, 15, 64), 48, {"padding": "SAME"}, False),
        ((1, 4, 4, 64), 48, {"padding": "SAME"}, False),
        ((1, 110, 110, 32), 32, {"padding": "SAME"}, False),
    ],
)
def test_a_convolution_that_fits_the_cache_is_one_product(image, outputs, window, is_rewritten):
    def body(x):
        return tf.Conv2D(x, random(3, 3, image[3], outputs), **{"strides": UNIT, **window})

    ops = exported(body, tensor(*image))
    assert (ops.count("dot_general"), ops.count("convolution")) == (is_rewritten, not is_rewritten)


@pytest.mark.parametrize(
    "rows, expected",
    [
        ((2, 10), "dot_general optimization_barrier transpose"),
        ((1,), "dot_general"),
        ((200,), "dot_general"),
        ((None,), "dot_general"),
    ],
)
def test_weights_come_first_against_few_rows(rows, expected):
    def body(x):
        return tf.BatchMatMulV2(x, random(256, 257))

    assert exported(body, tensor(*rows, 256)) == expected


def test_a_depthwise_window_may_find_no_room():
    def body(x):
        return tf.DepthwiseConv2dNative(x, random(3, 3, 2, 1), strides=(1, 2, 2, 1), padding="SAME")

    assert exported(body, tensor(1, None, 4, 2), calls=[[random(1, 0, 4, 2)], [random(1, 3, 4, 2)]])
