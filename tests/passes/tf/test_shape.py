import numpy as np
import pytest

from tests.harness import body_of, build, check_conversion, interpret, random, rewritten, tensor
from tflower.dialects import tf


def canonical(body, *inputs):
    return rewritten("tf-canonicalize", body, *inputs)


def size(x, axis):
    return tf.StridedSlice(tf.Shape(x), [axis], [axis + 1], [1], shrink_axis_mask=1)


NO_BORDER = np.zeros((2, 2), np.int32)


@pytest.mark.parametrize(
    "body",
    [
        lambda x: tf.Reshape(x, [-1, 4]),
        lambda x: tf.BroadcastTo(x, tf.Shape(x)),
        lambda x: tf.Tile(x, [1, 1]),
        lambda x: tf.Pad(x, NO_BORDER),
        lambda x: tf.PadV2(x, NO_BORDER, 1.0),
        lambda x: tf.MirrorPad(x, NO_BORDER, mode="REFLECT"),
        lambda x: tf.Slice(x, [0, 0], [-1, 4]),
        lambda x: tf.Squeeze(tf.ExpandDims(x, 1), squeeze_dims=(1,)),
        lambda x: tf.Transpose(tf.Transpose(x, [1, 0]), [1, 0]),
    ],
)
def test_ops_that_change_nothing_go(body):
    assert canonical(body, tensor(None, 4)) == []


def test_a_squeeze_of_nothing_goes():
    assert canonical(tf.Squeeze, tensor(2, 3)) == []


def test_equal_dynamic_types_are_not_equal_shapes():
    def body(x):
        return tf.Reshape(x, tf.Pack(size(x, 1), size(x, 0)))

    assert "Reshape" in canonical(body, tensor(None, None))


def test_flattening_a_dynamic_batch_needs_no_shape_arithmetic():
    def body(x):
        return tf.Reshape(x, tf.Pack(size(x, 0), size(x, 1) * size(x, 2)))

    assert canonical(body, tensor(None, 2, 5)) == ["Reshape"]


def test_minus_one_is_not_used_beside_a_zero():
    def body(x, n):
        return tf.Reshape(x, tf.Pack(n, 0))

    assert canonical(body, random(0, 2), np.array(5, np.int32)) == ["Pack", "Reshape"]


def test_minus_one_beside_a_zero_is_what_the_other_sizes_leave():
    def body(x):
        return tf.Reshape(x, [0, -1])

    assert interpret(build(body, tensor(None, 2, 3)), random(0, 2, 3))[0].shape == (0, 6)
    assert body_of(build(body, tensor(0, 2, 3))).yielded[0].shape == (0, 6)
    assert check_conversion(body, tensor(None, 2, 3), calls=[[random(0, 2, 3)]]).ops == ["RESHAPE"]


def test_transposes_compose():
    def body(x):
        return tf.Transpose(tf.Transpose(x, [1, 2, 0]), [0, 2, 1])

    assert canonical(body, tensor(2, 3, 4)) == ["Transpose"]


@pytest.mark.parametrize(("order", "left"), [([1, 0, 2], "Reshape"), ([2, 1, 0], "Transpose")])
def test_a_transpose_of_ones_is_a_reshape(order, left):
    assert canonical(lambda x: tf.Transpose(x, order), tensor(None, 1, 4)) == [left]
