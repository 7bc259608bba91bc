import numpy as np

from tests.harness import check_conversion, tensor
from tflower.dialects import tf
from tflower.ir.types import C64


def test_parts_are_joined_only_at_the_output():
    def body(x, y):
        return tf.Transpose(-tf.Complex(x, y), [1, 0])

    converted = check_conversion(body, tensor(2, 3), tensor(2, 3))
    assert sorted(converted.ops) == ["BITCAST", "NEG", "NEG", "PACK", "TRANSPOSE", "TRANSPOSE"]


def test_a_real_number_needs_no_imaginary_part():
    def body(x, y):
        return tf.Cast(x, DstT=C64) * tf.Cast(y, DstT=C64)

    assert check_conversion(body, tensor(None, 3), tensor(3)).ops == ["MUL", "CAST"]


def test_the_sign_of_zero_chooses_the_root():
    check_conversion(tf.Sqrt, np.array([complex(-4, 0.0), complex(-4, -0.0)], np.complex64))
