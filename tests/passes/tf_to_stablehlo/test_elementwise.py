import ml_dtypes
import numpy as np
import pytest

from tests.harness import random, tensor
from tests.harness.xla import exported
from tests.passes.tf_to_stablehlo.lowering import refusal
from tflower.dialects import tf
from tflower.ir.types import BOOL, C64, F32, I8, U8, U16, U32


def complex_numbers(*shape):
    return np.asarray(random(*shape) + 1j * random(*shape), np.complex64)


def test_dynamic_sizes_broadcast_either_way_and_to_nothing():
    shapes = [
        ((2, 1), (1, 3)),
        ((1, 1), (2, 3)),
        ((2, 3), (2, 1)),
        ((0, 1), (1, 2)),
        ((1, 2), (0, 2)),
    ]
    calls = [[random(*a), random(*b)] for a, b in shapes]
    ops = exported(tf.Sub, tensor(None, None), tensor(None, None), calls=calls)
    assert ops.count("dynamic_broadcast_in_dim") == 2


def test_operands_that_share_a_dynamic_size_are_not_broadcast():
    assert exported(lambda x: x * tf.Tanh(x), tensor(None, 3)) == "tanh multiply"


def test_a_dynamic_size_against_a_static_one():
    calls = [[random(size, 2), random(3, 2)] for size in (1, 3)]
    assert exported(tf.Maximum, tensor(None, 2), tensor(3, 2), calls=calls).endswith("maximum")


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float64])
def test_every_width_of_float(dtype):
    def body(x):
        return tf.Softmax(x), tf.Softplus(x), tf.Erf(x), tf.Mean(x, [0]), tf.Cumsum(x * x, 1)

    assert "reduce" in exported(body, random(3, 4, dtype=dtype))


@pytest.mark.parametrize("op", [tf.Abs, tf.Sign, tf.Round, tf.Relu6])
def test_unsigned_functions(op):
    assert "abs" not in exported(op, np.uint8([0, 1, 7, 255]))


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint32])
def test_division_rounds_down(dtype):
    x, y = np.array([7, -7, 7, -7, 6, -6, 0]), np.array([2, 2, -2, -2, -3, 3, -5])
    ops = exported(
        lambda a, b: [tf.FloorDiv(a, b), tf.FloorMod(a, b)], x.astype(dtype), y.astype(dtype)
    )
    assert ("select" in ops) == (dtype is not np.uint32)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_large_integer_exponents_wrap_around(dtype):
    bases, exponents = np.array([0, 2, 3, -1, -3], dtype), np.array([64, 64, 100, 127, 5], dtype)
    assert exported(tf.Pow, bases, exponents).count("power") > 1
    assert exported(lambda x: tf.Pow(x, 3), bases) == "power"


def test_complex_numbers():
    def body(x, y):
        return (
            tf.SquaredDifference(x, y),
            tf.Cast(x, DstT=F32),
            tf.Cast(x, DstT=BOOL),
            tf.Exp(x / y),
        )

    assert "complex" in exported(body, complex_numbers(3), np.complex64([1j, 2, 3 + 1j]))
    assert "convert" in exported(lambda x: tf.Cast(x, DstT=C64), tensor(2))


@pytest.mark.parametrize("element", [I8, U8, U16, U32])
def test_a_cast_to_a_narrow_integer_wraps_around(element):
    numbers = np.float32([300.5, -1.5, 70_000])
    assert exported(lambda x: tf.Cast(x, DstT=element), numbers) == "convert convert"


def test_shapes_that_do_not_broadcast_are_not_compared():
    def body(x, y):
        return tf.Equal(x, y, incompatible_shape_error=False)

    assert "may not broadcast" in refusal(body, tensor(2), tensor(3))
    assert exported(body, tensor(2), tensor(2)) == "compare"


@pytest.mark.parametrize("condition", [(), (None,), (None, 2)])
def test_select(condition):
    inputs = tensor(*condition, element=BOOL), tensor(None, 2), tensor(None, 2)
    assert exported(tf.Select, *inputs).endswith("select")
