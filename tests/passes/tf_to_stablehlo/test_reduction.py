import numpy as np
import pytest

from tests.harness import random, tensor
from tests.harness.xla import exported
from tests.passes.tf_to_stablehlo.lowering import at_sizes
from tflower.dialects import tf
from tflower.ir.types import I32


@pytest.mark.parametrize("op", [tf.Sum, tf.Prod, tf.Max, tf.Min, tf.Mean])
@pytest.mark.parametrize("keep_dims", [False, True])
def test_dynamic_and_empty_axes(op, keep_dims):
    ops = at_sizes(lambda x: op(x, [0, -1], keep_dims=keep_dims), tensor(None, 2, 3), sizes=(2, 0))
    assert "reduce" in ops


def test_the_mean_of_integers_does_not_overflow():
    assert "convert" in exported(lambda x: tf.Mean(x, [0]), np.int8([[100, -128], [127, -127]]))


def test_a_long_sum_in_half_precision():
    assert "convert" in exported(lambda x: tf.Mean(x, [0]), np.full(70_000, 2, np.float16))


def test_a_vector_has_only_one_axis_to_reduce():
    assert exported(tf.Max, tensor(4), np.asarray(-1, np.int32)) == "maximum reduce"


@pytest.mark.parametrize("op", [tf.ArgMax, tf.ArgMin])
def test_positions(op):
    ties = np.float32([[1, 3, 3, 1], [np.inf, -np.inf, -np.inf, np.inf], [np.nan] * 4])
    assert "iota" in exported(
        lambda x: op(x, 1, output_type=I32), tensor(None, None), calls=[[ties]]
    )


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_running_sum_along_a_dynamic_axis(exclusive, reverse):
    def body(x):
        return tf.Cumsum(x, 1, exclusive=exclusive, reverse=reverse)

    assert "while" in at_sizes(body, tensor(2, None, element=I32), sizes=(5, 8, 1, 0))


def test_the_axis_of_a_running_sum_may_depend_on_data():
    calls = [[random(2, 3, 4), np.asarray(axis, np.int32)] for axis in (0, -2, 2)]
    ops = exported(tf.Cumsum, tensor(2, 3, 4), tensor(element=I32), calls=calls)
    assert ops.count("reduce_window") == 3
