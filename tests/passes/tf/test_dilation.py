import pytest

from tests.harness import check_conversion, random, tensor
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


def _with_borders_from_the_run(x, convolve, base, surplus=0):
    """As TensorFlow works them out for a rate of 3."""
    count = len(base)
    sizes = tf.StridedSlice(tf.Shape(x), [1], [1 + count], [1])
    extra = tf.FloorMod(tf.Sub(3, tf.FloorMod(sizes + [sum(pair) for pair in base], 3)), 3)
    ends = extra + [after for _, after in base]

    def pairs(firsts, seconds):
        picked = (
            tf.StridedSlice(seconds, [i], [i + 1], [1], shrink_axis_mask=1) for i in range(count)
        )
        return tf.Pack(*map(tf.Pack, firsts, picked))

    spread = tf.SpaceToBatchND(x, [3] * count, pairs([before for before, _ in base], ends))
    return tf.BatchToSpaceND(
        convolve(spread), [3] * count, pairs([0] * count, extra * (1 - surplus))
    )


def _plain(x, height=3):
    return tf.Conv2D(x, random(height, 3, 2, 4), strides=(1, 1, 1, 1), padding="VALID")


def test_borders_that_follow_from_dynamic_sizes_are_recognised():
    converted = check_conversion(
        lambda x: _with_borders_from_the_run(x, _plain, [(3, 3), (3, 3)]),
        tensor(None, None, None, 2),
        calls=[[random(2, 7, 8, 2)], [random(1, 3, 1, 2)]],
    )
    assert converted.ops == ["CONV_2D"]


def test_a_causal_border_of_a_dynamic_length_is_recognised():
    def convolve(x):
        return tf.Squeeze(_plain(tf.ExpandDims(x, -3), 1), squeeze_dims=(-3,))

    converted = check_conversion(
        lambda x: _with_borders_from_the_run(x, convolve, [(6, 0)]),
        tensor(None, None, 2),
        calls=[[random(2, length, 2)] for length in (7, 8, 9)],
    )
    assert converted.ops == ["EXPAND_DIMS", "PAD", "CONV_2D", "SQUEEZE"]


def test_a_border_that_is_not_cropped_again_stays():
    converted = check_conversion(
        lambda x: _with_borders_from_the_run(x, _plain, [(3, 3), (3, 3)], surplus=1),
        tensor(None, None, None, 2),
        calls=[[random(2, 7, 8, 2)]],
    )
    assert "SPACE_TO_BATCH_ND" in converted.ops


def test_a_bias_joins_a_dilated_layer_of_a_dynamic_length():
    def convolve(x):
        return tf.Squeeze(_plain(tf.ExpandDims(x, -3), 1), squeeze_dims=(-3,))

    def body(x):
        return tf.Relu(_with_borders_from_the_run(x, convolve, [(6, 0)]) * random(4) + random(4))

    converted = check_conversion(body, tensor(None, None, 2), calls=[[random(2, 7, 2)]])
    assert converted.ops == ["EXPAND_DIMS", "PAD", "CONV_2D", "SQUEEZE"]
