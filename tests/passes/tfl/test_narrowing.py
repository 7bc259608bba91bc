import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness import check_conversion, random, tensor
from tests.harness.building import build, ops_of, outside
from tests.harness.regions import branch
from tflower.dialects import tf, tfl
from tflower.rewrite import run_passes

WIDTH = 96


def dense(x):
    return tf.BatchMatMulV2(x, random(WIDTH, WIDTH) / 16) + random(WIDTH)


def block(x):
    centred = x - tf.Mean(x, [-1], keep_dims=True)
    scaled = centred * tf.Rsqrt(tf.Mean(tf.Square(centred), [-1], keep_dims=True) + 1e-3)
    return x + dense(tf.Softmax(dense(scaled)))


def token(x, index):
    return tf.StridedSlice(
        x, [0, index], [0, index + 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2
    )


def shapes_of(converted, kind):
    graph = converted.model.subgraphs[0]
    results = [graph.tensors[op.outputs[0]] for op in graph.operators]
    shapes = [y.shape if y.shapeSignature is None else y.shapeSignature for y in results]
    return [
        tuple(shape) for shape, name in zip(shapes, converted.ops, strict=False) if name == kind
    ]


@pytest.mark.parametrize("index", [0, 2, -1, -2])
@pytest.mark.parametrize("sizes", [(2, 5), (None, 5), (2, None), (None, None)])
def test_only_the_token_that_is_read_is_computed(sizes, index):
    converted = check_conversion(lambda x: token(block(x), index), tensor(*sizes, WIDTH))
    assert [shape[1] for shape in shapes_of(converted, "FULLY_CONNECTED")] == [1, 1]


def test_what_has_other_users_is_computed_whole():
    def body(x):
        hidden = tf.Tanh(dense(x))
        return hidden, token(dense(hidden) + random(5, WIDTH), 1)

    shapes = shapes_of(check_conversion(body, tensor(1, 5, WIDTH)), "FULLY_CONNECTED")
    assert sorted(np.prod(shape) // WIDTH for shape in shapes) == [1, 5]


def test_two_tokens_of_one_layer_leave_it_whole():
    def body(x):
        y = dense(x)
        return token(y, 0), token(y, 1)

    assert shapes_of(check_conversion(body, tensor(1, 5, WIDTH)), "FULLY_CONNECTED") == [
        (1, 5, WIDTH)
    ]


def test_an_op_across_tokens_is_not_narrowed():
    def body(x):
        y = dense(x)
        return token(y - tf.Mean(y, [1], keep_dims=True), 0)

    assert shapes_of(check_conversion(body, tensor(1, 5, WIDTH)), "FULLY_CONNECTED") == [
        (1, 5, WIDTH)
    ]


def test_a_size_that_may_be_one_at_run_time_is_not_sliced():
    calls = [[random(1, 4, WIDTH), random(1, length, WIDTH)] for length in (4, 1)]
    converted = check_conversion(
        lambda x, y: token(dense(x) + y, 2), *[tensor(1, None, WIDTH)] * 2, calls=calls
    )
    assert converted.ops[-1] == "STRIDED_SLICE"


def test_a_slice_stays_after_ops_that_cost_little():
    converted = check_conversion(lambda x, y: token(x * y, 0), *[tensor(1, 5, WIDTH)] * 2)
    assert converted.ops == ["MUL", "STRIDED_SLICE"]


bounds = st.integers(-9, 9)


@given(
    st.lists(st.tuples(bounds, bounds, st.integers(1, 3)), min_size=1, max_size=2),
    st.integers(0, 15),
)
def test_any_range_keeps_its_values(ranges, masks):
    def body(x, other):
        y = dense(dense(x) * other + random(7, 1))
        return tf.StridedSlice(
            y, *zip(*ranges, strict=True), begin_mask=masks % 4, end_mask=masks // 4
        )

    converted = check_conversion(body, tensor(6, 7, WIDTH), tensor(6, 1, WIDTH))
    (output,) = converted.interpreters[0].get_output_details()
    if 0 < np.prod(output["shape"][:2]) <= 21:
        assert shapes_of(converted, "FULLY_CONNECTED") == [tuple(output["shape"])] * 2


def test_a_crop_that_copies_more_than_it_saves_stays():
    def body(x):
        return tf.StridedSlice(tf.BatchMatMulV2(x, random(WIDTH, 4)), [0, 1], [1, 500], [1, 1])

    assert check_conversion(body, tensor(1, 700, WIDTH)).ops[-1] == "STRIDED_SLICE"


def test_a_slice_stays_in_the_branch_that_guards_it():
    def body(x):
        y = outside(dense(x))
        is_long = tf.Greater(tf.GatherV2(tf.Shape(x), 1, 0), 2)
        return branch(is_long, lambda: token(y, 2), lambda: tf.Sum(x, [1]))

    calls = [[random(1, length, WIDTH)] for length in (4, 2)]
    converted = check_conversion(body, tensor(1, None, WIDTH), calls=calls)
    assert shapes_of(converted, "FULLY_CONNECTED") == [(1, -1, WIDTH)]


@pytest.mark.parametrize(
    ("starts", "stops", "attrs"),
    [
        ([0, 2, 0], [1, 3, WIDTH], {"begin_mask": 7, "shrink_axis_mask": 2}),
        ([0, 2, 0], [1, 3, WIDTH], {"offset": True}),
        ([0, 0, 2], [1, 1, 3], {"new_axis_mask": 1}),
    ],
)
def test_slices_of_other_meanings_stay(starts, stops, attrs):
    def body(x):
        y = tfl.fully_connected(x, random(WIDTH, WIDTH), None, keep_num_dims=True)
        return tfl.strided_slice(y, starts, stops, [1, 1, 1], **attrs)

    module = build(body, tensor(1, 9, WIDTH), dialect=tfl.DIALECT)
    run_passes(module, ["tfl-narrow"])
    assert ops_of(module) == ["fully_connected", "strided_slice"]


def conv(x, size, stride=1, padding="SAME"):
    return tf.Conv2D(
        x, random(size, size, 32, 32) / 16, strides=(1, stride, stride, 1), padding=padding
    )


@pytest.mark.parametrize("side", [8, 9])
@pytest.mark.parametrize(("window", "stride"), [(3, 2), (2, 2), (5, 3), (1, 2)])
def test_a_stride_moves_up_through_a_residual_block(side, window, stride):
    def body(x):
        y = tf.Relu(x + conv(tf.Relu(conv(x, window)), 1))
        return conv(y, 1, stride), conv(y, 1, stride, "VALID")

    shapes = shapes_of(check_conversion(body, tensor(None, side, side, 32)), "CONV_2D")
    assert {shape[1:3] for shape in shapes} == {(-(-side // stride),) * 2}


def test_a_stride_moves_into_a_window_without_a_border():
    converted = check_conversion(
        lambda x: conv(tf.Tanh(conv(x, 3, padding="VALID")), 1, 2), tensor(1, 9, 10, 32)
    )
    assert shapes_of(converted, "CONV_2D") == [(1, 4, 4, 32)] * 2
    assert converted.ops == ["CONV_2D", "TANH", "CONV_2D"]


def test_a_stride_that_starts_late_stays_after_a_wide_window():
    def body(x):
        return tf.StridedSlice(conv(x, 3), [0, 1], [1, 8], [1, 2])

    assert check_conversion(body, tensor(1, 8, 8, 32)).ops == ["CONV_2D", "STRIDED_SLICE"]


def test_a_wider_window_with_a_stride_needs_every_pixel():
    converted = check_conversion(lambda x: conv(tf.Tanh(conv(x, 1)), 3, 2), tensor(1, 8, 8, 32))
    assert shapes_of(converted, "CONV_2D")[0] == (1, 8, 8, 32)
