"""Building and folding elementwise `tfl` ops, and what LiteRT gives at their edges."""

import ml_dtypes
import numpy as np
import pytest

from tests.harness import body_of, build, check_conversion, ops_of
from tflower.dialects import tfl
from tflower.dialects.tfl.elementwise import bitcast, right_shift
from tflower.dialects.tfl.normalization import l2_normalization
from tflower.ir import UNKNOWN, InvalidOp, Value, dense
from tflower.ir import types as t
from tflower.rewrite import run_passes

COMPARISONS = [tfl.equal, tfl.not_equal, tfl.less, tfl.less_equal, tfl.greater, tfl.greater_equal]
ARITHMETIC = [tfl.add, tfl.sub, tfl.mul, tfl.div]


def value(*shape, element=t.F32):
    return Value(element, shape)


@pytest.mark.parametrize("op", COMPARISONS, ids=str)
def test_a_comparison_gives_booleans_in_the_broadcast_shape(op):
    assert str(op(value(2, 1), value(UNKNOWN, 1, 3)).type) == "tensor<?x2x3xi1>"
    assert str(op(value(2), Value(t.F32, None)).type) == "tensor<*xi1>"


@pytest.mark.parametrize("op", ARITHMETIC, ids=str)
def test_arithmetic_gives_the_broadcast_type_and_keeps_its_activation(op):
    result = op(value(2, 1), value(3), fused_activation_function="RELU6")
    assert str(result.type) == "tensor<2x3xf32>"
    assert result.op.attrs["fused_activation_function"] == "RELU6"


@pytest.mark.parametrize("op", COMPARISONS + ARITHMETIC, ids=str)
def test_operands_that_do_not_broadcast_are_named(op):
    with pytest.raises(InvalidOp, match="tensor<2xf32> and tensor<3xf32>"):
        op(value(2), value(3))


def test_no_op_is_left_after_a_builders_error():
    def body(x):
        with pytest.raises(InvalidOp):
            tfl.add(x, np.float32([1, 2, 3]))
        assert not x.users
        return tfl.neg(x)

    assert ops_of(build(body, np.float32([1, 2]), dialect=tfl.DIALECT)) == ["neg"]


def test_a_selection_broadcasts_all_three_operands():
    x, y = value(3, 1, element=t.I32), value(4, element=t.I32)
    assert str(tfl.select_v2(value(2, 1, 1, element=t.BOOL), x, y).type) == "tensor<2x3x4xi32>"
    assert str(tfl.select_v2(Value(t.BOOL, None), x, y).type) == "tensor<*xi32>"
    with pytest.raises(InvalidOp, match="do not broadcast"):
        tfl.select_v2(value(5, element=t.BOOL), x, y)


def folded(op, *constants, **attrs):
    """The constant that the op becomes, if it does."""
    module = build(lambda: op(*constants, **attrs), dialect=tfl.DIALECT)
    run_passes(module, ["canonicalize"])
    return body_of(module).yielded[0].constant


def check_fold(op, *constants, expected, **attrs):
    np.testing.assert_array_equal(folded(op, *constants, **attrs).array(), expected, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.int32, np.int64])
@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (tfl.add, [[7, 8, 9], [13, 14, 15]]),
        (tfl.sub, [[5, 4, 3], [11, 10, 9]]),
        (tfl.mul, [[6, 12, 18], [12, 24, 36]]),
        (tfl.div, [[6, 3, 2], [12, 6, 4]]),
    ],
    ids=str,
)
def test_arithmetic_folds_with_broadcasting_both_ways(op, expected, dtype):
    check_fold(op, dtype([[6], [12]]), dtype([[1, 2, 3]]), expected=dtype(expected))
    check_fold(op, np.array(6, dtype), dtype([1, 2, 3]), expected=dtype(expected[0]))


def test_splats_fold_without_being_expanded():
    rows, columns = (np.broadcast_to(np.float32(3), s) for s in ((4000, 4000), (4000,)))
    result = folded(tfl.mul, rows, columns)
    assert (result.shape, result.splat(), result.array().strides) == ((4000, 4000), 9, (0, 0))


def test_floats_fold_in_their_own_precision():
    check_fold(tfl.add, np.float16([2048]), np.float16([1]), expected=np.float16([2048]))
    check_fold(tfl.add, np.float64([2**24]), np.float64([1]), expected=np.float64([2**24 + 1]))
    expected = np.float32([np.inf, -np.inf, np.nan])
    check_fold(tfl.div, np.float32([1, -1, 0]), np.float32([0]), expected=expected)


def test_integers_wrap_and_divide_towards_zero():
    check_fold(tfl.add, np.int8([127]), np.int8([1]), expected=np.int8([-128]))
    check_fold(tfl.mul, np.int32([2**30]), np.int32([4]), expected=np.int32([0]))
    check_fold(tfl.div, np.int32([-7, 7]), np.int32([2, -2]), expected=np.int32([-3, -3]))


def test_an_integer_division_by_zero_is_not_folded():
    assert folded(tfl.div, np.int32([1, 2]), np.int32([1, 0])) is None


def test_the_least_integer_over_minus_one_is_not_folded():
    assert folded(tfl.div, np.int32([-(2**31)]), np.int32([-1])) is None


@pytest.mark.parametrize(
    ("activation", "expected"),
    [("NONE", [-3, 9]), ("RELU", [0, 9]), ("RELU6", [0, 6]), ("RELU_N1_TO_1", [-1, 1])],
)
def test_a_fold_applies_the_activation(activation, expected):
    operands = np.float32([-4, 8]), np.float32([1])
    check_fold(
        tfl.add, *operands, fused_activation_function=activation, expected=np.float32(expected)
    )


@pytest.mark.parametrize("activation", ["TANH", "SIGN_BIT"])
def test_an_activation_that_litert_passes_over_is_not_folded(activation):
    assert (
        folded(tfl.add, np.float32([4]), np.float32([1]), fused_activation_function=activation)
        is None
    )


@pytest.mark.parametrize(
    ("op", "x", "expected"),
    [
        (tfl.abs_, [-2, -np.inf], [2, np.inf]),
        (tfl.neg, [2, np.inf], [-2, -np.inf]),
        (tfl.sin, [0, np.inf], [0, np.nan]),
        (tfl.cos, [0, np.inf], [1, np.nan]),
        (tfl.log, [1, 0, -1], [0, -np.inf, np.nan]),
        (tfl.sqrt, [4, -1], [2, np.nan]),
        (tfl.rsqrt, [4, 0, -1], [0.5, np.inf, np.nan]),
        (tfl.square, [-3, 1e30], [9, np.inf]),
    ],
    ids=str,
)
def test_functions_fold_outside_their_domain_too(op, x, expected):
    check_fold(op, np.float32(x), expected=np.float32(expected))


def test_a_negation_of_booleans_folds():
    check_fold(tfl.logical_not, np.array([True, False]), expected=np.array([False, True]))


def test_rsqrt_of_bf16_is_rounded_once():
    x = np.arange(1, 256).astype(ml_dtypes.bfloat16)
    expected = (1 / np.sqrt(x.astype(np.float32))).astype(x.dtype)
    assert (expected != 1 / np.sqrt(x)).any()
    assert folded(tfl.rsqrt, x).array().tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("op", "operands"),
    [(tfl.sin, [np.int32([1])]), (tfl.neg, [np.array([True])]), (tfl.sub, [np.array([True])] * 2)],
    ids=str,
)
def test_an_op_without_a_meaning_for_its_type_is_not_folded(op, operands):
    assert folded(op, *operands) is None


@pytest.mark.parametrize(
    ("x", "element", "expected"),
    [
        (np.int32([256, 383, -129]), t.I8, [0, 127, 127]),
        (np.int8([-1, -128]), t.I32, [-1, -128]),
        (np.int8([-1]), t.U32, [2**32 - 1]),
        (np.uint8([255]), t.I32, [255]),
        (np.int32([7, 8, 23, -9, 127]), t.I4, [7, -8, 7, 7, -1]),
        (np.int32([17, -1]), t.U4, [1, 15]),
        (np.float32([9, -9]), t.I4, [7, -8]),
    ],
)
def test_integer_casts_fold_as_in_c(x, element, expected):
    assert folded(tfl.cast, x, element=element).array().tolist() == expected


def test_true_casts_to_one():
    check_fold(tfl.cast, np.array([True, False]), element=t.I8, expected=np.int8([1, 0]))


def test_a_cast_to_boolean_asks_for_any_bit():
    check_fold(tfl.cast, np.int32([0, 2, 256]), element=t.BOOL, expected=np.array([0, 1, 1], bool))


EXTREMES = np.float32([3e38, -3e38, np.nan, np.inf, 3e9, -1.5, 300, 2**31, -(2**31)])


@pytest.mark.parametrize(
    ("body", "x"),
    [
        *[
            (lambda x, element=element: tfl.cast(x, element=element), EXTREMES)
            for element in (t.I8, t.U8, t.I16, t.I32, t.U32, t.I64)
        ],
        (lambda x: tfl.floor_div(x, 0.1), np.float32([1, 0.5, -1])),
        (lambda x: right_shift(x, np.int8([-1, 3, 9])), np.int8([-100, -100, -100])),
        (lambda x: bitcast(x, element=t.I32), np.uint8([[1, 2, 3, 4], [5, 6, 7, 255]])),
        (lambda x: bitcast(x, element=t.U8), np.float32([1.5, -2])),
        (l2_normalization, np.float32([[0, 0], [3e-8, 4e-8], [3, 4]])),
    ],
)
def test_a_fold_gives_what_litert_gives(body, x):
    check_conversion(body, x, passes=[], dialect=tfl.DIALECT)


def test_terms_that_cancel_do_not_swallow_the_others():
    operands = np.ones((1, 3), np.float32), np.float32([[1e30, 3, -1e30]]), None
    check_fold(tfl.fully_connected, *operands, expected=np.float32([[3]]))


def test_a_hybrid_product_is_not_folded():
    assert folded(tfl.fully_connected, dense([[1.0]], t.F32), np.int8([[2]]), None) is None
