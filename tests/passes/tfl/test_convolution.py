import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf


@pytest.mark.parametrize("convolve", [tf.Conv2D, tf.DepthwiseConv2dNative])
@pytest.mark.parametrize(
    ("size", "stride", "dilation", "border", "fuses"),
    [
        (6, 1, 1, (1, 1), True),
        (None, 1, 2, (2, 2), True),
        (6, 2, 1, (0, 1), True),
        (7, 2, 1, (1, 1), True),
        (6, 2, 1, (1, 1), False),
        (6, 2, 1, (1, 0), False),
        (None, 2, 1, (0, 1), False),
        (6, 1, 2, (1, 1), False),
    ],
)
def test_padding_fuses_only_where_it_is_same(convolve, size, stride, dilation, border, fuses):
    def body(x):
        return convolve(
            tf.Pad(x, [(0, 0), border, border, (0, 0)]),
            random(3, 3, 2, 2),
            strides=(1, stride, stride, 1),
            dilations=(1, dilation, dilation, 1),
            padding="VALID",
        )

    assert ("PAD" not in check_conversion(body, tensor(1, size, size, 2)).ops) == fuses


def test_padding_of_channels_or_before_pooling_stays():
    def body(x):
        window = {"strides": (1, 1, 1, 1), "padding": "VALID"}
        wider = tf.Pad(x, [(0, 0), (1, 1), (1, 1), (0, 1)])
        framed = tf.Pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
        return tf.Conv2D(wider, random(3, 3, 3, 1), **window), tf.MaxPool(
            framed, ksize=(1, 3, 3, 1), **window
        )

    assert check_conversion(body, tensor(1, 4, 4, 2)).ops.count("PAD") == 2
