import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf
from tflower.ir.types import BOOL
from tflower.pipelines import REOPTIMIZE, TO_TFLITE

WINDOW = {"strides": (1, 1, 1, 1), "padding": "SAME"}


def head(x):
    x = tf.MirrorPad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], mode="REFLECT")
    x = tf.Relu(tf.Conv2D(x, random(3, 3, 2, 4), **WINDOW))
    x = tf.DepthwiseConv2dNative(x, random(3, 3, 4, 1), **WINDOW)
    return tf.SpaceToDepth(tf.AvgPool(x, ksize=(1, 2, 2, 1), **WINDOW), block_size=2)


@pytest.mark.parametrize("passes", [TO_TFLITE, (*TO_TFLITE, *REOPTIMIZE)], ids=["once", "twice"])
def test_a_batch_that_is_found_in_the_data_may_be_empty(passes):
    def body(x, mask):
        y = head(tf.GatherNd(x, tf.Where(mask)))
        return tf.Shape(y), tf.Sum(y, [0])

    calls = [[random(2, 4, 4, 2), np.array(mask, bool)] for mask in ([1, 1], [0, 0], [0, 1])]
    inputs = tensor(2, 4, 4, 2), tensor(2, element=BOOL)
    ops = check_conversion(body, *inputs, calls=calls, passes=passes).ops
    assert (ops.count("PAD"), ops.count("STRIDED_SLICE")) == (1, 1)


def test_a_loop_may_choose_no_boxes():
    def body(x, boxes, scores):
        y = head(tf.Gather(x, tf.NonMaxSuppressionV5(boxes, scores, 2, 0.5, 0.25, 0.5)))
        return tf.Shape(y), tf.Sum(y, [0])

    calls = [[random(2, 4, 4, 2), random(2, 4), np.float32([score, 0])] for score in (0, 1)]
    assert "PAD" in check_conversion(body, *calls[0], calls=calls).ops


def test_the_batch_of_an_input_gets_no_spare_image():
    def body(x, rows):
        return head(tf.GatherV2(x, tf.Reshape(tf.Where(rows), [-1]), 1))

    assert "PAD" not in check_conversion(body, tensor(None, 4, 4, 2), np.ones(4, bool)).ops
