import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tests.harness.regions import branch, loop
from tests.harness.xla import exported
from tflower.dialects import tf
from tflower.ir.types import F32, I8, I32, U8, U16

MULTIPLES = np.float32([41, 82, -41, 164])


@pytest.mark.parametrize(
    "body",
    [
        lambda x: tf.Floor(x / 41),
        lambda x: tf.Ceil(tf.Reshape(x / 41 * 2, [2, 2])),
        lambda x: tf.Floor(tf.Max(tf.ReverseV2(x / 41, [0]), [0])),
        lambda x: tf.Floor(branch(tf.Greater(tf.Sum(x, [0]), 0), lambda: x / 41, lambda: -x)),
        lambda x: tf.Cast(x / np.float32([41, 82, 41, 41]), DstT=I32),
    ],
)
def test_a_quotient_that_is_rounded_is_exact(body):
    assert "optimization_barrier" in exported(body, MULTIPLES)


@pytest.mark.parametrize("body", [lambda x: x / 41, lambda x: tf.Floor(x / 4)])
def test_other_divisions_are_left_to_xla(body):
    assert "optimization_barrier" not in exported(body, MULTIPLES)


@pytest.mark.parametrize("convert", [exported, check_conversion])
@pytest.mark.parametrize(
    "whole", [lambda y: tf.FloorDiv(y, 41.0), lambda y: tf.Cast(tf.Relu(y / 41), DstT=I32)]
)
def test_such_a_divisor_stays_out_of_the_weights(convert, whole):
    identity = np.eye(2, dtype=np.float32)
    assert convert(lambda x: whole(tf.MatMul(x, identity)), MULTIPLES.reshape(2, 2))


@pytest.mark.parametrize(
    ("step", "is_hidden"),
    [
        (lambda i: i + 7, False),
        (lambda i: i + i, True),
        (lambda i: tf.Sum(tf.Pack(i, i), [0]), True),
    ],
)
def test_a_counter_may_double(step, is_hidden):
    def body(x):
        return loop(lambda i, _: tf.Less(i, 50), lambda i, y: [step(i), y * 2], np.int32(1), x)

    assert ("xor" in exported(body, tensor(2))) == is_hidden


def test_bitcasts_through_a_third_width_stay_apart():
    def body(x):
        return tf.Bitcast(tf.Bitcast(x, type=U16), type=I8)

    assert "optimization_barrier" in exported(body, np.int32([1, -70000, 258]))


@pytest.mark.parametrize(("source", "byte"), [(U8, I8), (I8, U8), (F32, U8), (F32, I8)])
@pytest.mark.parametrize("reduce", [tf.Sum, tf.Max], ids=str)
def test_a_cast_to_bytes_is_not_lost_before_a_large_reduction(source, byte, reduce):
    def body(x):
        return reduce(tf.Cast(tf.Reshape(tf.Cast(x, DstT=byte), [-1, 40]), DstT=F32), 1)

    low, high = (
        (0, 100) if source is F32 else (np.iinfo(source.dtype).min, np.iinfo(source.dtype).max)
    )
    exported(body, random(3000, 20, 2, dtype=source.dtype, low=low, high=high))
