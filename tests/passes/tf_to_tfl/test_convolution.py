import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf

WINDOW = {"strides": (1, 2, 2, 1), "padding": "SAME"}
EXPLICIT = {"padding": "EXPLICIT", "explicit_paddings": (0, 0, 2, 0, 1, 3, 0, 0)}
FIRST = {"data_format": "NCHW", "strides": (1, 1, 2, 2)}
IMAGE = tensor(None, 4, 5, 4)


@pytest.mark.parametrize(
    ("op", "builtin"), [(tf.Conv2D, "CONV_2D"), (tf.DepthwiseConv2dNative, "DEPTHWISE_CONV_2D")]
)
@pytest.mark.parametrize(
    ("attrs", "around"),
    [
        ({}, "{}"),
        ({"dilations": (1, 2, 3, 1)}, "{}"),
        (EXPLICIT, "PAD {}"),
        (FIRST, "TRANSPOSE {} TRANSPOSE"),
        (
            FIRST | EXPLICIT | {"explicit_paddings": (0, 0, 0, 0, 2, 0, 1, 3)},
            "TRANSPOSE PAD {} TRANSPOSE",
        ),
    ],
)
def test_convolution(op, builtin, attrs, around):
    ops = builtins(lambda x: op(x, random(2, 3, 4, 2), **WINDOW | attrs), IMAGE)
    assert ops == around.format(builtin)


@pytest.mark.parametrize(("per_group", "builtin"), [(2, "CONV_2D"), (1, "DEPTHWISE_CONV_2D")])
def test_groups(per_group, builtin):
    assert builtins(lambda x: tf.Conv2D(x, random(2, 2, per_group, 8), **WINDOW), IMAGE) == builtin


def test_a_filter_that_is_an_input():
    ops = builtins(lambda x, w: tf.Conv2D(x, w, **WINDOW), IMAGE, tensor(2, 2, 4, 3))
    assert ops == "TRANSPOSE CONV_2D"


def test_a_filter_of_dynamic_size_is_refused():
    reason = refusal(lambda x, w: tf.Conv2D(x, w, **WINDOW), IMAGE, tensor(None, 2, 4, 3))
    assert "filter is not static" in reason


@pytest.mark.parametrize(
    ("attrs", "expected"),
    [
        ({}, "TRANSPOSE_CONV"),
        ({"dilations": (1, 2, 3, 1)}, "TRANSPOSE_CONV"),
        (EXPLICIT, "TRANSPOSE_CONV SLICE"),
        (EXPLICIT | {"dilations": (1, 3, 2, 1)}, "TRANSPOSE_CONV SLICE"),
        (FIRST, "TRANSPOSE TRANSPOSE_CONV TRANSPOSE"),
    ],
)
def test_transposed_convolution(attrs, expected):
    sizes, weights = (2, 4, 7, 4), random(2, 3, 4, 3)
    small = tf.Conv2D(random(*sizes), weights, **WINDOW | attrs).type
    ops = builtins(lambda x: tf.Conv2DBackpropInput(sizes, weights, x, **WINDOW | attrs), small)
    assert ops == expected


def test_strides_along_the_batch_are_refused():
    def body(x):
        return tf.Conv2D(x, random(1, 1, 2, 2), strides=(2, 1, 1, 1), padding="SAME")

    assert "strides along the batch or channels" in refusal(body, tensor(2, 3, 3, 2))
