import numpy as np
import pytest

from tests.harness import tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf


@pytest.mark.parametrize("op", [tf.ZerosLike, tf.OnesLike], ids=str)
def test_filled_like_the_input(op):
    assert builtins(op, tensor(None, 2)) == "SHAPE FILL"
    assert builtins(op, tensor(3, 2)) == ""


def test_one_hot():
    assert builtins(lambda x: tf.OneHot(x, 3, 2.0, -1.0), np.int32([2, -1, 0, 3])) == "ONE_HOT"


def test_an_i64_label_does_not_wrap_around():
    ops = builtins(lambda x: tf.OneHot(x, 3, 1.0, 0.0), np.int64([2**32 + 1, 1, -(2**32)]))
    assert ops == "MINIMUM MAXIMUM CAST ONE_HOT"


def test_integer_range():
    assert builtins(lambda limit: tf.Range(9, limit, -2), np.asarray(0, np.int32)) == "RANGE"


def test_a_float_range_does_not_drift():
    ops = builtins(lambda step: tf.Range(1.0, 2e4, step), np.asarray(0.1, np.float32))
    assert ops.endswith("RANGE CAST MUL ADD")
