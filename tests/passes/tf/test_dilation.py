import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf

PLAIN = {"strides": (1, 1, 1, 1), "padding": "VALID"}
IMAGE = tensor(None, 6, 6, 2)


def dilated(op=tf.Conv2D, pads=2, cuts=0, rates_back=(2, 2), **attrs):
    def body(x):
        spread = tf.SpaceToBatchND(x, [2, 2], [[pads, pads]] * 2)
        convolved = op(spread, random(3, 3, 2, 2), **PLAIN | attrs)
        return tf.BatchToSpaceND(convolved, rates_back, [[cuts, cuts]] * 2)

    return body


def test_same_padding():
    assert builtins(dilated(), IMAGE) == "CONV_2D"
    assert builtins(dilated(tf.DepthwiseConv2dNative), IMAGE) == "DEPTHWISE_CONV_2D"


def test_other_padding():
    assert builtins(dilated(pads=2, cuts=1), IMAGE) == "PAD CONV_2D"


@pytest.mark.parametrize(
    "change",
    [
        {"rates_back": (4, 1)},
        {"strides": (1, 2, 2, 1)},
        {"padding": "SAME"},
        {"pads": 1, "cuts": 2},
    ],
)
def test_near_misses_stay(change):
    assert builtins(dilated(**change), IMAGE) == "SPACE_TO_BATCH_ND CONV_2D BATCH_TO_SPACE_ND"


def test_one_axis():
    def body(x):
        spread = tf.ExpandDims(tf.SpaceToBatchND(x, [2], [[2, 2]]), 1)
        convolved = tf.Conv2D(spread, random(1, 3, 2, 4), **PLAIN)
        return tf.BatchToSpaceND(tf.Squeeze(convolved, squeeze_dims=(1,)), [2], [[0, 0]])

    assert builtins(body, tensor(None, 6, 2)) == "RESHAPE CONV_2D RESHAPE"
