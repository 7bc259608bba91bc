import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf

RESHAPES = {"RESHAPE", "EXPAND_DIMS", "SQUEEZE"}


def conv(x, axis=1):
    weights = random(*((1, 3) if axis == 1 else (3, 1)), x.shape[-1], 4) / 4
    y = tf.Conv2D(tf.ExpandDims(x, axis), weights, strides=(1, 1, 1, 1), padding="SAME")
    return tf.Squeeze(y, squeeze_dims=(axis,))


def reshapes(converted):
    return sum(name in RESHAPES for name in converted.ops)


BETWEEN = {
    "gate": lambda y: tf.Tanh(y) * tf.Sigmoid(y),
    "pad": lambda y: tf.Pad(y, [[1, 0], [2, 0], [0, 1]]),
    "join in time": lambda y: tf.ConcatV2(y, tf.Exp(y), 1),
    "join in batch": lambda y: tf.ConcatV2(y, tf.Exp(y), 0),
    "join channels": lambda y: tf.ConcatV2(y, tf.Exp(y), -1),
    "centre": lambda y: y - tf.Mean(y, [2], keep_dims=True),
    "dense": lambda y: tf.Softmax(tf.BatchMatMulV2(y, random(4, 6))),
}


@pytest.mark.parametrize("axis", [1, 2])
@pytest.mark.parametrize("sizes", [(2, 5), (None, None)])
@pytest.mark.parametrize("between", BETWEEN)
def test_reshapes_stand_only_at_the_ends(between, sizes, axis):
    def body(x):
        return conv(BETWEEN[between](conv(x, axis)), axis)

    assert reshapes(check_conversion(body, tensor(*sizes, 3))) == 2


@pytest.mark.parametrize("axis", [1, 2])
@pytest.mark.parametrize("shape", [(), (4,), (5, 1), (5, 4), (2, 1, 4), (2, 5, 4)])
def test_constants_keep_their_axes(shape, axis):
    def body(x):
        return conv(tf.Tanh(conv(x, axis)) * random(*shape), axis)

    assert reshapes(check_conversion(body, tensor(2, 5, 3))) == 2


def test_a_value_from_elsewhere_and_one_that_leaves_are_reshaped():
    def body(x, other):
        joined = tf.Tanh(conv(x)) + other
        return conv(joined), joined

    assert reshapes(check_conversion(body, tensor(2, 5, 3), tensor(2, 5, 4))) == 4


def test_nothing_moves_if_that_takes_more_reshapes():
    def body(x, a, b, c):
        return conv((conv(x) + a) * b - c)

    assert reshapes(check_conversion(body, tensor(2, 5, 3), *[tensor(2, 5, 4)] * 3)) == 4


def test_a_last_bias_and_activation_join_their_layer():
    converted = check_conversion(lambda x: tf.Relu(conv(x) + random(4)), tensor(None, None, 3))
    assert converted.ops == ["EXPAND_DIMS", "CONV_2D", "SQUEEZE"]
