import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.harness import random, tensor
from tests.harness.xla import exported
from tests.passes.tf_to_stablehlo.lowering import at_sizes, refusal
from tflower.dialects import tf
from tflower.dialects.tf.sizes import sizes_of
from tflower.ir.types import I32, I64
from tflower.rewrite import observing

BOUND = st.one_of(st.none(), st.integers(-6, 6), st.sampled_from([2**40, -(2**40)]))
ITEM = st.one_of(
    st.builds(slice, BOUND, BOUND, st.sampled_from([1, 1, 2, -1, -3])),
    st.integers(-2, 1),
    st.sampled_from([None, ...]),
)


def indexed(x, items):
    def mask(test):
        return sum(bool(test(item)) << place for place, item in enumerate(items))

    def bounds(item):
        if isinstance(item, slice):
            return item.start or 0, item.stop or 0, item.step
        return (item, item + 1, 1) if isinstance(item, int) else (0, 0, 1)

    return tf.StridedSlice(
        x,
        *np.int64(list(map(bounds, items))).T,
        begin_mask=mask(lambda item: isinstance(item, slice) and item.start is None),
        end_mask=mask(lambda item: isinstance(item, slice) and item.stop is None),
        ellipsis_mask=mask(lambda item: item is ...),
        new_axis_mask=mask(lambda item: item is None),
        shrink_axis_mask=mask(lambda item: isinstance(item, int)),
    )


@settings(max_examples=40)
@given(st.lists(ITEM, min_size=1, max_size=3), st.tuples(*[st.sampled_from([None, 4])] * 3))
def test_any_index_expression(items, shape):
    assume(items.count(...) <= 1)
    with observing(None):
        ops = at_sizes(lambda x: indexed(x, items), tensor(*shape), sizes=(2, 5))
    assert None in shape or "dynamic" not in ops


@pytest.mark.parametrize("shape", [(3, 4), (None, 4), (None, None)])
def test_a_position_may_depend_on_data(shape):
    def body(x, at):
        rows, start = sizes_of(x)[0], tf.Pack(0, at)
        column = tf.StridedSlice(x, start, start + 1, [1, 1], end_mask=1, shrink_axis_mask=2)
        return column, tf.Slice(x, tf.Pack(0, tf.Abs(at)), tf.Pack(rows, 2))

    calls = [[random(3, 4), np.asarray(at, np.int32)] for at in (1, -2, 0)]
    ops = exported(body, tensor(*shape), tensor(element=I32), calls=calls)
    assert ("dynamic_gather" if None in shape else "dynamic_slice") in ops


def test_bounds_and_strides_may_depend_on_sizes():
    def body(x, y):
        (count,) = sizes_of(y)
        return (
            tf.StridedSlice(x, tf.Pack(-count), [0], tf.Pack(count), end_mask=1),
            tf.Slice(x, tf.Pack(count), [-1]),
        )

    assert "real_dynamic_slice" in at_sizes(body, tensor(7), tensor(None), sizes=(1, 3))


@pytest.mark.parametrize("batch_dims, axis", [(0, 0), (0, 2), (1, 1), (1, 2), (-1, -1), (2, 2)])
def test_gather(batch_dims, axis):
    def body(x, positions):
        return tf.GatherV2(x, positions, axis, batch_dims=batch_dims)

    inputs = tensor(None, 2, None), tensor(None, 2, element=I64)
    assert "dynamic_gather" in at_sizes(body, *inputs, sizes=(3, 2, 0))


def test_narrow_indices_reach_the_whole_of_a_long_axis():
    ops = exported(lambda x, at: tf.GatherV2(x, at, 0), tensor(300), np.uint8([255, 3]))
    assert ops == "convert gather"


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_gather_nd(depth):
    assert "gather" in exported(tf.GatherNd, tensor(None, 2), tensor(4, depth, element=I32))


def test_a_dynamic_number_of_coordinates_is_refused():
    assert "not static" in refusal(tf.GatherNd, tensor(2, 2), tensor(4, None, element=I32))
