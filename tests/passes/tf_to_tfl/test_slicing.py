import numpy as np
import pytest

from tests.harness import tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf
from tflower.ir.types import I32

X = tensor(None, 1, 5)


@pytest.mark.parametrize(
    ("bounds", "masks", "expected"),
    [
        ([(1, 9, 1), (0, 1, 1), (-1, -9, -2)], {}, "STRIDED_SLICE"),
        ([(1, 2**62, 1)], {}, "STRIDED_SLICE"),
        ([(-1, 0, 1)], {"shrink_axis_mask": 1, "begin_mask": 1}, "STRIDED_SLICE"),
        ([(0, 0, 1), (1, 3, 1)], {"ellipsis_mask": 1}, "STRIDED_SLICE"),
        ([(0, 0, 1), (1, 3, 1)], {"new_axis_mask": 1}, "STRIDED_SLICE RESHAPE"),
        ([(0, 0, 1), (0, 1, 1)], {"end_mask": 1, "shrink_axis_mask": 2}, "RESHAPE"),
        ([(0, 0, -1)], {"begin_mask": 1, "end_mask": 1}, "STRIDED_SLICE"),
    ],
)
def test_strided_slice(bounds, masks, expected):
    assert builtins(lambda x: tf.StridedSlice(x, *np.int64(bounds).T, **masks), X) == expected


def test_an_i64_bound_does_not_wrap_around():
    def body(x, end):
        return tf.StridedSlice(x, np.int64([1]), end, np.int64([1]))

    assert builtins(body, tensor(4), np.int64([2**32 + 2])) == "MINIMUM MAXIMUM CAST STRIDED_SLICE"


def test_an_unknown_number_of_indices_is_refused():
    reason = refusal(lambda x, n: tf.StridedSlice(x, n, n, n), X, tensor(None, element=I32))
    assert "number of its indices is not known" in reason


@pytest.mark.parametrize(
    ("body", "builtin"),
    [
        (lambda x: tf.Slice(x, [1, 0, 2], [-1, 1, 2]), "SLICE"),
        (lambda x: tf.GatherV2(x, [[4, 0]], -1), "GATHER"),
        (lambda x: tf.GatherV2(x, [[4], [0], [1]], 2, batch_dims=-1), "GATHER"),
        (lambda x: tf.GatherNd(x, [[2, 0], [0, 0]]), "GATHER_ND"),
    ],
)
def test_selection(body, builtin):
    assert builtins(body, X) == builtin


@pytest.mark.parametrize("band", [(-1, 0), (0, -1), (1, 2)])
def test_band_part(band):
    def body(x):
        return tf.MatrixBandPart(x, *band)

    assert builtins(body, tensor(2, 4, 5)) == "SELECT_V2"
    assert "RANGE" in builtins(body, tensor(None, None))


@pytest.mark.parametrize("begin_mask", [1, 3])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_slice_that_ends_at_zero_is_empty(begin_mask, dtype):
    def body(x):
        bounds = (np.array(bound, dtype) for bound in ([0, 0], [0, 0], [1, 1]))
        return tf.ConcatV2(x, tf.StridedSlice(x, *bounds, begin_mask=begin_mask, end_mask=1), 1)

    assert builtins(body, tensor(None, None, 2)) == "STRIDED_SLICE CONCATENATION"


def test_bounds_from_the_run_need_no_entries_for_the_last_axes():
    def body(x, begin):
        return tf.StridedSlice(x, begin, [0, 0], [1, -1], end_mask=2, shrink_axis_mask=1)

    assert builtins(body, tensor(3, 4, None), np.int32([-1, 2])) == "STRIDED_SLICE"


@pytest.mark.parametrize(
    ("masks", "is_one_op"),
    [
        ({"ellipsis_mask": 1}, True),
        ({"ellipsis_mask": 1, "shrink_axis_mask": 2}, True),
        ({"new_axis_mask": 1, "ellipsis_mask": 2}, True),
        ({"new_axis_mask": 6, "ellipsis_mask": 2}, True),
        ({"new_axis_mask": 2}, True),
        ({"new_axis_mask": 8, "ellipsis_mask": 1}, False),
        ({"new_axis_mask": 7}, False),
        ({"shrink_axis_mask": 2, "begin_mask": 2, "ellipsis_mask": 1}, False),
    ],
)
def test_bounds_from_the_run_keep_their_masks(masks, is_one_op):
    def body(x, begin):
        return tf.StridedSlice(x, begin, [3, 4, 0], [1, 1, -1], **masks)

    made = builtins(body, tensor(3, 4, None), np.int32([0, 2, 1]))
    assert (made == "STRIDED_SLICE") == is_one_op


def test_an_ellipsis_for_no_axis_is_spelled_out():
    def body(x, begin):
        return tf.StridedSlice(x, begin, [0, 3], [1, 1], ellipsis_mask=1)

    assert builtins(body, tensor(4), np.int32([0, 1])).endswith("GATHER STRIDED_SLICE")


@pytest.mark.parametrize(
    ("body", "given", "builtin"),
    [
        (lambda x, at: tf.GatherV2(x, at, 1), np.int16([2, 0]), "GATHER"),
        (tf.GatherNd, np.int16([2, 0]), "GATHER_ND"),
        (lambda x, at: tf.Slice(x, at, at), np.int64([1, 2]), "SLICE"),
        (lambda x, at: tf.Slice(x, at, np.int64([1, -1])), np.int64([1, 2]), "CAST SLICE"),
    ],
)
def test_indices_from_the_run_are_cast_only_if_they_must_be(body, given, builtin):
    assert builtins(body, tensor(3, 4), given) == builtin
