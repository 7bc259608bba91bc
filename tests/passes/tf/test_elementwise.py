import numpy as np
import pytest

from tests.harness import random, rewritten, tensor
from tflower.dialects import tf
from tflower.ir import types as t
from tflower.ir.types import BOOL, F32, I32


def canonical(body, *inputs):
    return rewritten("tf-canonicalize", body, *inputs)


def full(value, *shape):
    return np.full(shape, value, bool if isinstance(value, bool) else np.float32)


@pytest.mark.parametrize(
    "body",
    [
        lambda x: tf.Add(0, x),
        lambda x: x - full(0, 3),
        lambda x: tf.Mul(full(1, 1, 3), x),
        lambda x: tf.Div(x, 1),
        lambda x: tf.Pow(x, 1),
        lambda x: tf.Cast(x, DstT=F32),
        lambda x: tf.SelectV2(full(False), tf.Exp(x), x),
    ],
)
def test_identities_of_arithmetic_go(body):
    assert canonical(body, tensor(None, 3)) == []


@pytest.mark.parametrize(
    ("body", "left"),
    [
        (lambda x: tf.Sub(0, x), "Sub"),
        (lambda x: 1 / x, "RealDiv"),
        (lambda x: x + -0.0, "AddV2"),
        (lambda x: x + full(0, 2, 3, 1), "AddV2"),
        (lambda x: x * full(1, 3, 1), "Mul"),
        (lambda x: x * np.float32([1, 1, 2]), "Mul"),
        (lambda x: tf.SelectV2(full(True, 2, 1, 1), x, 0), "SelectV2"),
        (lambda x: tf.Pow(x, 2), "Square"),
        (lambda x: tf.Div(x, 2), "RealDiv"),
    ],
)
def test_what_changes_values_or_may_broadcast_stays(body, left):
    assert canonical(body, tensor(None, 3)) == [left]


def test_integer_division_is_not_real_division():
    assert canonical(lambda x: tf.Div(x, 2), np.int32([-7, 7])) == ["Div"]


@pytest.mark.parametrize(
    ("op", "constant", "left"),
    [
        (tf.LogicalAnd, full(True, 3), []),
        (tf.LogicalAnd, full(False), []),
        (tf.LogicalOr, full(False, 3), []),
        (tf.LogicalOr, full(True, 2, 3), []),
        (tf.LogicalAnd, full(True, 2, 3), ["BroadcastTo"]),
        (tf.LogicalOr, np.array([True, False, True]), ["LogicalOr"]),
    ],
)
def test_logic_with_a_constant(op, constant, left):
    assert canonical(lambda x: op(constant, x), np.array([True, False, False])) == left


@pytest.mark.parametrize("op", [tf.AddV2, tf.Sub, tf.Mul, tf.RealDiv, tf.Maximum, tf.Minimum])
def test_an_operand_is_not_expanded_when_the_op_would_do_it(op):
    def body(x, y):
        return op(tf.BroadcastTo(y, tf.Shape(x)), x), op(x, tf.Fill(tf.Shape(x), 3.0))

    assert canonical(body, tensor(None, 3), tensor(3)) == [op.short_name] * 2


def test_a_mask_is_not_expanded():
    def body(x, mask):
        return tf.SelectV2(tf.LogicalAnd(full(True, 2, 3), mask), x, full(-9, 2, 3))

    assert canonical(body, tensor(2, 3), tensor(3, element=BOOL)) == ["SelectV2"]


def test_a_mask_is_not_expanded_to_be_combined():
    def body(a, b):
        return tf.LogicalAnd(tf.BroadcastTo(a, [2, 3]), b)

    assert canonical(body, *(tensor(*s, element=BOOL) for s in ([3], [2, 1]))) == ["LogicalAnd"]


def test_an_expansion_that_sets_the_shape_stays():
    def body(x, shape):
        return tf.BroadcastTo(x, shape) * x

    assert canonical(body, random(1), np.int32([4])) == ["BroadcastTo", "Mul"]


def test_a_cast_to_another_type_stays():
    assert canonical(lambda x: tf.Cast(tf.Cast(x, DstT=I32), DstT=F32), tensor(4)) == ["Cast"] * 2


@pytest.mark.parametrize(
    ("dtype", "between", "is_dropped"),
    [
        (np.int32, t.U32, True),
        (np.int32, t.I16, False),
        (np.int16, t.F32, True),
        (np.int32, t.F32, False),
        (np.int64, t.F64, False),
        (np.float16, t.F32, True),
        (np.float16, t.BF16, False),
    ],
)
def test_a_cast_there_and_back(dtype, between, is_dropped):
    def body(x):
        return tf.Cast(tf.Cast(x, DstT=between), DstT=x.element)

    assert (rewritten("tf-canonicalize", body, random(3, dtype=dtype)) == []) == is_dropped


@pytest.mark.parametrize(("last", "count"), [(t.I64, 0), (t.U64, 1), (t.U32, 1), (t.U8, 2)])
def test_bitcasts_merge(last, count):
    def body(x):
        return tf.Bitcast(tf.Bitcast(x, type=t.I32), type=last)

    assert rewritten("tf-canonicalize", body, np.int64([-5, 2**40])) == ["Bitcast"] * count
