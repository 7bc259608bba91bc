"""Sizes in forms that upstream's refinement does not fold. XLA runs these only if we mend that."""

import numpy as np
import pytest

from tests.harness import build, tensor
from tests.harness.xla import XLA
from tests.passes.tf_to_stablehlo.lowering import at_sizes, refusal
from tflower import Error
from tflower.dialects import tf
from tflower.dialects.tf.sizes import sizes_of
from tflower.formats.mlir import print_module
from tflower.ir.types import BOOL, F32, F64, I32, I64
from tflower.pipelines import TO_STABLEHLO
from tflower.rewrite import run_passes

X = tensor(None, 2, None)


def counting(length):
    return lambda x: tf.Range(0, length(x), 1)


def rows(x, element=F32):
    return tf.Cast(sizes_of(x)[0], DstT=element)


def whole(number):
    return tf.Cast(number, DstT=I32)


@pytest.mark.parametrize(
    "length",
    [
        lambda x: tf.Prod(tf.GatherV2(tf.Shape(x) + 1, [2, 0], 0), [0]),
        lambda x: tf.Max(tf.ReverseV2(tf.Shape(x) - 1, [0]), [0]),
        lambda x: tf.Sum(tf.Transpose(tf.Pack(tf.Shape(x), tf.Shape(x) + 1), [1, 0]), [0, 1]),
        lambda x: tf.Sum(tf.Pad(tf.Shape(x) + 1, [[1, 1]]) * tf.OneHot(1, 5, 3, 1), [0]),
        lambda x: tf.Abs(-sizes_of(x)[0] + 4),
        lambda x: tf.FloorDiv(sizes_of(x)[0] - 9, -2) + tf.FloorMod(-sizes_of(x)[0], 4),
        lambda x: tf.Pow(sizes_of(x)[0] + 1, 3),
        lambda x: whole(tf.LogicalNot(tf.Equal(sizes_of(x)[0], 3))),
        lambda x: whole(tf.Size(x, out_type=I64) + 1),
    ],
)
def test_integer_arithmetic(length):
    assert "dynamic_iota" in at_sizes(counting(length), X, sizes=(1, 3, 6))


@pytest.mark.parametrize(
    "length",
    [
        lambda x: whole(rows(x) * 1.5),
        lambda x: whole(tf.Ceil(rows(x, F64) / 3)),
        lambda x: whole(tf.Floor((rows(x) - 4) / -3) + 9),
        lambda x: whole((rows(x) - 4.25) * 0.5) + 3,
        lambda x: whole(tf.Abs(tf.Round((rows(x) - 4) * 0.5))),
        lambda x: whole(tf.Minimum(tf.Maximum(-rows(x), -2.5), 0) + 3),
        lambda x: tf.Sum(whole(tf.Cast(tf.Shape(x), DstT=F32) * np.float32([0.5, 2, 0.75])), [0]),
    ],
)
def test_floats_that_are_exact(length):
    assert "dynamic_iota" in at_sizes(counting(length), X, sizes=(1, 3, 5, 6, 7))


def test_a_range_of_floats_up_to_a_size():
    assert "dynamic_iota" in at_sizes(lambda x: tf.Range(0.0, rows(x), 2.0), X, sizes=(4, 5))


@pytest.mark.parametrize(
    "length",
    [
        lambda x: whole(rows(x) * 0.1),
        lambda x: whole(rows(x) / 3 * 3),
        lambda x: whole(12 / rows(x)),
        lambda x: whole(tf.Sqrt(rows(x))),
    ],
)
def test_floats_that_may_round_are_refused(length):
    assert "floats that may round; fix the dynamic sizes" in refusal(counting(length), X)


def test_a_size_too_large_for_its_float_fails_on_xla():
    module = build(counting(lambda x: whole(rows(x) * 0.5)), tensor(None, element=BOOL))
    run_passes(module, TO_STABLEHLO)
    compiled = XLA(print_module(module))
    assert len(compiled(np.zeros(2**20 + 1, bool))[0]) == 2**19
    with pytest.raises(Error, match="does not work for the shapes"):
        compiled(np.zeros(2**24 + 3, bool))


def test_an_op_that_cannot_be_folded_is_named():
    reason = refusal(counting(lambda x: tf.Sum(tf.Cumsum(tf.Shape(x), 0), [0])), X)
    assert "stablehlo.reduce_window" in reason and "--input-shape" in reason


def test_a_size_may_lie_beside_data():
    def body(x, number):
        mixed = tf.Pack(sizes_of(x)[0] + 1, number) * 2
        return mixed, tf.Fill(tf.Slice(mixed, [0], [1]), 1.0)

    assert "dynamic_broadcast_in_dim" in at_sizes(body, X, tensor(element=I32), sizes=(1, 2))


def test_each_input_size_is_read_once():
    def body(x):
        for _ in range(3):
            x = tf.Relu(tf.Reshape(tf.Softmax(tf.Reshape(x, [-1, 2])), [-1, 4]) + 1)
        return x

    assert at_sizes(body, tensor(None, 4), sizes=(2,)).count("get_dimension_size") == 1


def test_sizes_of_64_bits_are_multiplied_in_64_bits():
    def length(x):
        size = tf.Cast(sizes_of(x)[0], DstT=I64)
        return tf.Cast(tf.Minimum(size * size * 2**32, 3), DstT=I32)

    assert at_sizes(counting(length), tensor(None), sizes=(0, 1000))


def test_a_range_may_span_more_than_32_bits():
    def body(x):
        return tf.Range(sizes_of(x)[0] - 2 * 10**9, 2 * 10**9, 10**9)

    assert at_sizes(body, tensor(None), sizes=(3,))
