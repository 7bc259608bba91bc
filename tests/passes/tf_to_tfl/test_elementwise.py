import numpy as np
import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf
from tflower.ir.types import BOOL, F32, F64, I32

UNARY = {
    tf.Abs: "ABS",
    tf.Ceil: "CEIL",
    tf.Cos: "COS",
    tf.Exp: "EXP",
    tf.Floor: "FLOOR",
    tf.Log: "LOG",
    tf.Neg: "NEG",
    tf.Round: "ROUND",
    tf.Rsqrt: "RSQRT",
    tf.Sign: "SIGN",
    tf.Sin: "SIN",
    tf.Sqrt: "SQRT",
    tf.Square: "SQUARE",
    tf.Reciprocal: "DIV",
    tf.IsFinite: "ABS LESS",
}
BINARY = {
    tf.AddV2: "ADD",
    tf.Sub: "SUB",
    tf.Mul: "MUL",
    tf.RealDiv: "DIV",
    tf.FloorMod: "FLOOR_MOD",
    tf.Pow: "POW",
    tf.Maximum: "MAXIMUM",
    tf.Minimum: "MINIMUM",
    tf.Equal: "EQUAL",
    tf.NotEqual: "NOT_EQUAL",
    tf.Less: "LESS",
    tf.LessEqual: "LESS_EQUAL",
    tf.Greater: "GREATER",
    tf.GreaterEqual: "GREATER_EQUAL",
    tf.SquaredDifference: "SQUARED_DIFFERENCE",
}


@pytest.mark.parametrize("op", UNARY, ids=str)
def test_unary(op):
    assert builtins(op, random(2, 5, low=0.1, high=4)) == UNARY[op]


@pytest.mark.parametrize("op", BINARY, ids=str)
def test_binary(op):
    assert builtins(op, random(2, 1, 3, low=0.5, high=4), tensor(4, 3)) == BINARY[op]


def test_logic():
    def body(a, b):
        return tf.LogicalOr(tf.LogicalAnd(a, b), tf.LogicalNot(b))

    masks = tensor(4, 1, element=BOOL), tensor(5, element=BOOL)
    assert builtins(body, *masks) == "LOGICAL_AND LOGICAL_NOT LOGICAL_OR"


@pytest.mark.parametrize(
    ("body", "dtype", "expected"),
    [
        (tf.Square, np.int32, "MUL"),
        (tf.Abs, np.int32, "ABS"),
        (tf.Abs, np.int64, "NEG MAXIMUM"),
        (lambda x: tf.Div(x, 2), np.int32, "DIV"),
        (lambda x: tf.SquaredDifference(x, 2), np.int64, "SUB MUL"),
        (lambda x: tf.Cast(x, DstT=F32), np.int64, "CAST"),
    ],
)
def test_integers(body, dtype, expected):
    assert builtins(body, np.array([-7, 0, 5], dtype)) == expected


@pytest.mark.parametrize("op", [tf.Log1p, tf.Expm1], ids=str)
@pytest.mark.parametrize(
    "values",
    [[-1e-9, 1e-10, 2e-8], [-1e-6, 2e-7], [-0.013, 0.011], [-0.9, -0.4, 0, 0.6, 30], [-1, 0]],
)
def test_functions_that_are_precise_near_zero(op, values):
    assert builtins(op, np.float32(values)).endswith("SELECT_V2" if op is tf.Log1p else "MUL")


def test_division_by_zero_gives_zero():
    operands = np.float32([0, 1, 2]), np.float32([0, 0, 4])
    assert builtins(tf.DivNoNan, *operands) == "EQUAL DIV SELECT_V2"


def test_sum_of_many():
    assert builtins(tf.AddN, *[tensor(3)] * 3) == "ADD ADD"


def test_clip():
    assert builtins(lambda x: tf.ClipByValue(x, -0.5, 2.0), tensor(9)) == "MINIMUM MAXIMUM"


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_bias(layout):
    cube = tensor(3, 3, 3, 3)
    assert builtins(lambda x: tf.BiasAdd(x, random(3), data_format=layout), cube) == "ADD"


def test_a_vector_selects_rows():
    rows = np.array([True, False, True])
    assert builtins(tf.Select, rows, tensor(3, 3), tensor(3, 3)) == "RESHAPE SELECT_V2"


@pytest.mark.parametrize(
    ("body", "x", "reason"),
    [
        (tf.Exp, tensor(2, element=F64), "EXP does not take f64"),
        (tf.Floor, tensor(2, element=I32), "FLOOR does not take i32"),
        (
            lambda x: tf.Equal(x, random(3), incompatible_shape_error=False),
            tensor(2),
            "may not broadcast",
        ),
    ],
)
def test_refusals(body, x, reason):
    assert reason in refusal(body, x)


def _through_f64(compute):
    return lambda x: tf.Cast(compute(tf.Cast(x, DstT=F64)), DstT=F32)


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: (x - 1000.00001) / 1e-6,
        lambda x: (x / 4000 - 0.2500000025) / np.array([1e-9, -1e-8]),
        lambda x: tf.Sub(3e7 + 0.1, x * 3e4),
        lambda x: x * 3e4 + (0.1 - 3e7),
    ],
)
def test_a_scale_and_a_shift_in_f64_keep_their_digits_where_they_cancel(compute):
    assert "CAST" not in builtins(_through_f64(compute), np.float32([1000, 1000.0001]))


@pytest.mark.parametrize(
    "compute",
    [lambda x: x + 2.0**52 - (2.0**52 + 1), lambda x: x * 1e-50, lambda x: tf.RealDiv(0.1, x)],
)
def test_other_arithmetic_in_f64_is_refused(compute):
    assert "f64" in refusal(_through_f64(compute), tensor(2))


@pytest.mark.parametrize(
    "step", [tf.Floor, lambda y: tf.Cast(y, DstT=I32), lambda y: tf.GreaterEqual(y, 1)]
)
def test_a_scale_in_f64_is_refused_where_its_last_bit_counts(step):
    assert "f64" in refusal(lambda x: step(_through_f64(lambda y: y / 41)(x)), tensor(2))
