"""Masks of a vast negative number must not take the steps of the values that they let through."""

import numpy as np
import pytest

from tests.harness import random, tensor
from tests.harness.quantizing import quantized
from tflower.dialects import tf

LOWEST = float(np.finfo(np.float32).min)
SHAPE = (4, 16)


def samples(with_empty_row=False):
    masks = [(random(*SHAPE) > 0).astype(np.float32) for _ in range(8)]
    for mask in masks:
        mask[:, 0] = 1
        mask[-1] *= not with_empty_row
    return [[random(*SHAPE, low=-2, high=2), mask] for mask in masks]


FORMS = {
    "usual": lambda x, m: tf.Softmax(x + tf.Sub(1.0, m) * -1e9),
    "lowest": lambda x, m: tf.Softmax(x + tf.Sub(1.0, m) * LOWEST),
    "negated": lambda x, m: tf.Softmax(x + (m - 1.0) * 1e9),
    "subtracted": lambda x, m: tf.Softmax(x - tf.Sub(1.0, m) * 1e9),
    "then scaled": lambda x, m: tf.Softmax((x + tf.Sub(1.0, m) * -1e9) * 0.5),
    "pooled": lambda x, m: tf.Max(x + tf.Sub(1.0, m) * -1e9, 1),
}


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
@pytest.mark.parametrize("form", FORMS)
def test_a_multiplied_mask_works_in_integers(form, mode):
    inputs = tensor(*SHAPE), tensor(*SHAPE)
    model = quantized(FORMS[form], *inputs, mode=mode, samples=samples(), integer_only=True)
    assert model.error < (0.06 if mode == "int8" else 0.005)


def test_a_row_that_is_masked_throughout_does_not_spoil_the_others():
    def body(x, m):
        return tf.Softmax(x + tf.Sub(1.0, m) * -1e4) * m

    assert quantized(body, tensor(*SHAPE), tensor(*SHAPE), samples=samples(True)).error < 0.06


def test_a_large_constant_is_not_cut_where_its_factor_has_fractions():
    x = np.float32([[0, 1 / 255, 2 / 255, 1]])
    body = lambda x: tf.Sigmoid(x * -1020.0 + 4.0)  # noqa: E731
    assert quantized(body, x, samples=[[x]]).error < 0.02


def test_a_mask_of_another_form_leaves_its_sum_in_float():
    def body(x, m):
        return tf.Softmax(tf.MatMul(x, np.eye(16, dtype=np.float32)) + m)

    vast = [[x, (m - 1) * np.float32(1e9)] for x, m in samples()]
    assert quantized(body, tensor(*SHAPE), tensor(*SHAPE), samples=vast).error < 0.06
