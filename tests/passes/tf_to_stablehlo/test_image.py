import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_stablehlo.lowering import at_sizes
from tflower.dialects import tf


@pytest.mark.parametrize("op", [tf.ResizeBilinear, tf.ResizeNearestNeighbor])
@pytest.mark.parametrize("how", [{}, {"align_corners": True}, {"half_pixel_centers": True}])
def test_resizing_to_a_dynamic_size(op, how):
    """41 has a reciprocal that rounds down, and so shows a division that XLA has changed."""

    def body(x, y):
        return op(x, tf.Shape(y), **how), op(x, [41, 1], **how)

    assert "gather" in at_sizes(body, tensor(1, 82, None, 1), tensor(None, 5), sizes=(41, 1, 2))


def test_blocks_of_a_dynamic_image():
    def body(x):
        spread = tf.SpaceToBatchND(x, [2, 3], [[0, 0], [2, 1]])
        return spread, tf.BatchToSpaceND(spread, [3, 2], [[1, 0], [0, 1]])

    assert "dynamic_reshape" in at_sizes(body, tensor(2, None, None, 2), sizes=(6, 12))


def test_a_dilated_convolution_is_recognised():
    def body(x):
        spread = tf.SpaceToBatchND(x, [2, 2], [[2, 2], [2, 2]])
        convolved = tf.Conv2D(spread, random(3, 3, 2, 2), strides=(1,) * 4, padding="VALID")
        return tf.BatchToSpaceND(convolved, [2, 2], [[0, 0], [0, 0]])

    assert at_sizes(body, tensor(None, 4, 6, 2), sizes=(1,)) == "pad convolution"
