"""Where an error in the last bit, or far out, would become a whole unit or NaN."""

import numpy as np
import pytest

from tests.harness import check_conversion, tensor
from tests.harness.regions import branch
from tflower.dialects import tf
from tflower.ir.types import I32, U8

ROOTS = np.arange(4000, dtype=np.float32)
NEAR_PEAKS = np.float32(np.arange(4)[:, None] * np.pi / 2 + np.linspace(-1e-3, 1e-3, 201))
KEPT = np.array([True, False, True, False])


@pytest.mark.parametrize("whole", [tf.Floor, tf.Ceil, lambda x: tf.Cast(x * 2, DstT=I32)])
def test_the_root_of_a_square_is_whole(whole):
    squares = np.concatenate([ROOTS**2, ROOTS + 0.5])
    check_conversion(lambda x: whole(tf.Sqrt(x)), squares)


@pytest.mark.parametrize("wave", [tf.Sin, tf.Cos])
@pytest.mark.parametrize("function", [tf.Acos, lambda y: tf.Sqrt(tf.Sub(1, y * y))])
def test_a_sine_stays_in_the_domain_of_what_follows(wave, function):
    check_conversion(lambda x: tf.Less(function(tf.Reshape(wave(x), [-1])), 4), NEAR_PEAKS)


def resized_to(*size):
    return lambda x: tf.Cast(tf.ResizeBilinear(x, list(size), half_pixel_centers=True), DstT=U8)


def test_a_flat_image_keeps_its_level():
    check_conversion(resized_to(7, 9), np.full((1, 5, 6, 3), 255, np.uint8))


def test_a_truncated_image_has_tensorflows_pixels():
    """It interpolates along the width first; the other order truncates otherwise."""
    x = np.uint8([[25, 86], [1, 0]])[None, ..., None]
    recorded = np.uint8([[25, 31, 55, 79, 86], [13, 16, 28, 39, 43], [1, 0, 0, 0, 0]])
    check_conversion(resized_to(3, 5), x).check({"in0": x}, {"out0": recorded[None, ..., None]})


@pytest.mark.parametrize("mask", [-1e30, 1e30, -1e38])
def test_the_sigmoid_of_a_masked_logit_is_a_number(mask):
    check_conversion(lambda x, kept: tf.Sigmoid(tf.SelectV2(kept, x, mask) * 0.5), tensor(4), KEPT)


def test_a_masked_sigmoid_keeps_nan_and_infinity():
    def body(x):
        return tf.Sigmoid(tf.SelectV2(tf.Equal(x, 5), -1e30, x))

    check_conversion(body, np.float32([5, np.nan, np.inf, -np.inf, 1]))


def test_a_mask_inside_a_branch_counts():
    def body(x, kept):
        masked = branch(tf.Less(x, 9), lambda: tf.SelectV2(kept, x, -1e30), lambda: tf.Fill([4], x))
        return tf.Sigmoid(masked)

    check_conversion(body, tensor(), KEPT)


def test_other_uses_stay_one_op():
    def body(x):
        resized = tf.ResizeBilinear(tf.Sigmoid(tf.Sin(tf.Sqrt(tf.Abs(x)))), [3, 3])
        return tf.Cast(tf.Round(resized), DstT=I32)

    ops = check_conversion(body, tensor(1, 2, 2, 1)).ops
    assert ops == ["ABS", "SQRT", "SIN", "LOGISTIC", "RESIZE_BILINEAR", "ROUND", "CAST"]
