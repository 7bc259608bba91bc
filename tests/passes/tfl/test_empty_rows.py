import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tests.harness.quantizing import quantized
from tflower.dialects import tf
from tflower.ir.types import BOOL
from tflower.pipelines import REOPTIMIZE, TO_TFLITE


@pytest.mark.parametrize("passes", [TO_TFLITE, (*TO_TFLITE, *REOPTIMIZE)], ids=["once", "twice"])
@pytest.mark.parametrize("softmax", [tf.Softmax, tf.LogSoftmax], ids=str)
def test_a_softmax_may_be_of_no_logits(softmax, passes):
    def body(x, mask):
        y = softmax(tf.GatherV2(x, tf.Reshape(tf.Where(mask), [-1]), 1))
        return tf.Shape(y), tf.Sum(tf.Square(y), [1])

    calls = [[random(2, 3), np.array(mask, bool)] for mask in ([1, 1, 0], [0, 0, 0], [0, 1, 0])]
    assert check_conversion(body, *calls[0], calls=calls, passes=passes).ops.count("PADV2") == 1


def test_a_length_that_sizes_decide_gets_no_spare_logit():
    ops = check_conversion(lambda x: tf.Softmax(tf.Slice(x, [1, 1], [1, -1])), tensor(2, None)).ops
    assert ops == ["SLICE", "SOFTMAX"]


def test_a_rank_that_the_border_cannot_have_still_converts():
    def body(x, mask):
        return tf.LogSoftmax(tf.GatherV2(x, tf.Reshape(tf.Where(mask), [-1]), 6))

    inputs = tensor(1, 2, 1, 2, 1, 2, 3), tensor(3, element=BOOL)
    calls = [[random(1, 2, 1, 2, 1, 2, 3), np.array([True, False, True])]]
    assert "LOG_SOFTMAX" in check_conversion(body, *inputs, calls=calls).ops


def test_calibration_meets_no_spare_logit():
    def body(x, mask):
        picked = tf.GatherV2(tf.MatMul(x, random(3, 3)), tf.Reshape(tf.Where(mask), [-1]), 1)
        return tf.LogSoftmax(picked)

    samples = [[random(2, 3), np.array([True, False, True])] for _ in range(3)]
    result = quantized(body, tensor(2, 3), tensor(3, element=BOOL), samples=samples)
    precisions = {layer.kind: layer.precision for layer in result.report.layers}
    assert precisions["FULLY_CONNECTED"] == precisions["GATHER"] == "int8", result.report
    assert "not finite" not in str(result.report)
