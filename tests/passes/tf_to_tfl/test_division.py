import numpy as np

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf
from tflower.ir.types import I64


def test_floats_round_before_the_floor():
    assert builtins(tf.FloorDiv, np.float32([1, 6]), np.float32([0.1, 0.2])) == "DIV FLOOR"


def test_i32():
    assert builtins(tf.FloorDiv, np.int32([7, -7, 7]), np.int32([2, 2, -2])) == "FLOOR_DIV"


def test_sizes_divide_in_i32():
    def body(x):
        return tf.FloorDiv(tf.Shape(x, out_type=I64), 2)

    assert builtins(body, tensor(None, 5)) == "SHAPE CAST FLOOR_DIV CAST"


def test_a_multiple_of_a_size_may_not_fit_i32():
    def body(x):
        return tf.FloorDiv(tf.Shape(x, out_type=I64) * 2**31, 7)

    assert "FLOOR_DIV" not in builtins(body, tensor(None))


def test_long_division_is_exact():
    edges = {
        sign * 2**bits + offset for sign in (1, -1) for bits in range(64) for offset in (-1, 0)
    }
    drawn = random(200, dtype=np.int64, low=-(2**63), high=2**63) >> np.arange(200) % 63
    numbers = np.int64([n for n in sorted(edges | {*drawn.tolist()}) if -(2**63) < n < 2**63])
    assert "FLOOR_MOD" in builtins(tf.FloorDiv, numbers[:, None], numbers[numbers != 0])
