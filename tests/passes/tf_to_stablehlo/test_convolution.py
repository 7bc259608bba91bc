import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_stablehlo.lowering import at_sizes, refusal
from tflower.dialects import tf
from tflower.dialects.tf.layout import from_nhwc
from tflower.dialects.tf.sizes import sizes_of

pytestmark = pytest.mark.parametrize("layout", ["NHWC", "NCHW"])


def image(layout, size, channels):
    return tensor(*from_nhwc((2, size, size, channels), layout))


def window(layout, padding, **per_axis):
    attrs = {name: from_nhwc((1, *given, 1), layout) for name, given in per_axis.items()}
    if padding == "EXPLICIT":
        attrs["explicit_paddings"] = sum(from_nhwc([(0, 0), (1, 0), (2, 1), (0, 0)], layout), ())
    return {**attrs, "padding": padding, "data_format": layout}


@pytest.mark.parametrize("size", [7, None])
@pytest.mark.parametrize("padding", ["SAME", "VALID", "EXPLICIT"])
def test_convolutions_and_max_pooling(layout, size, padding):
    def body(x):
        how = window(layout, padding, strides=(2, 3))
        dilated = window(layout, padding, strides=(1, 1), dilations=(2, 1))
        return (
            tf.Conv2D(x, random(3, 2, 2, 6), **how),
            tf.Conv2D(x, random(2, 2, 4, 1), **dilated),
            tf.DepthwiseConv2dNative(x, random(2, 3, 4, 2), **how),
            tf.MaxPool(x, **window(layout, padding, strides=(2, 3), ksize=(2, 3))),
        )

    ops = at_sizes(body, image(layout, size, 4), sizes=(6, 7))
    assert "transpose" not in ops
    assert ("dynamic_pad" in ops) == (size is None and padding == "SAME")


@pytest.mark.parametrize("size", [5, None])
@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_average_pooling(layout, size, padding):
    how = window(layout, padding, strides=(2, 1), ksize=(3, 4))
    ops = at_sizes(lambda x: tf.AvgPool(x, **how), image(layout, size, 2), sizes=(4, 7))
    assert ops.count("reduce_window") == 1


@pytest.mark.parametrize("size", [7, None])
@pytest.mark.parametrize("padding", ["SAME", "VALID", "EXPLICIT"])
def test_a_transposed_convolution_gives_the_shape_back(layout, size, padding):
    def body(x):
        how, weights = window(layout, padding, strides=(2, 3)), random(3, 2, 2, 4)
        return tf.Conv2DBackpropInput(tf.Shape(x), weights, tf.Conv2D(x, weights, **how), **how)

    assert at_sizes(body, image(layout, size, 2), sizes=(6, 7, 8)).count("convolution") == 2


@pytest.mark.parametrize("op", [tf.DepthToSpace, tf.SpaceToDepth])
def test_blocks(layout, op):
    ops = at_sizes(
        lambda x: op(x, block_size=2, data_format=layout), image(layout, None, 4), sizes=(2, 4)
    )
    assert "transpose" in ops


@pytest.mark.parametrize("rate", [1.0, 0.25])
@pytest.mark.parametrize("is_training", [False, True])
def test_batch_norm_gives_its_statistics(layout, rate, is_training):
    def body(x):
        vectors = [random(3), random(3), random(3), random(3, low=1, high=2)]
        attrs = {"is_training": is_training, "exponential_avg_factor": rate, "data_format": layout}
        return tf.FusedBatchNormV3.build([x, *vectors], attrs).results[:5]

    assert ("reduce" in at_sizes(body, image(layout, None, 3), sizes=(1, 3))) == is_training


def test_dynamic_channels(layout):
    how = window(layout, "SAME", strides=(1, 1))
    x = tensor(*from_nhwc((1, 3, 3, None), layout))
    assert (
        at_sizes(lambda x: tf.Conv2D(x, random(2, 2, 4, 1), **how), x, sizes=(4,)) == "convolution"
    )

    def body(x):
        channels = sizes_of(x)[3 if layout == "NHWC" else 1]
        return tf.DepthwiseConv2dNative(x, tf.Fill(tf.Pack(1, 1, channels, 1), 2.0), **how)

    assert "channels is not static" in refusal(body, x)
