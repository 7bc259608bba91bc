"""Which builtins a scatter becomes. The recorded cases hold its values to TensorFlow's."""

import numpy as np
import pytest

from tests.harness import tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf
from tflower.ir.types import I32, I64

CACHE = tensor(64, 8, 32)


@pytest.mark.parametrize(
    ("x", "positions", "expected"),
    [
        (CACHE, [[5]], "RESHAPE PAD DYNAMIC_UPDATE_SLICE"),
        (CACHE, [[5], [2]], "SPLIT PAD UNPACK DYNAMIC_UPDATE_SLICE DYNAMIC_UPDATE_SLICE"),
        (tensor(6, 2), [[5], [2], [5]], "CONCATENATION SPARSE_TO_DENSE MAXIMUM GATHER"),
    ],
)
def test_update(x, positions, expected):
    updates = tensor(len(positions), *x.shape[1:])
    assert builtins(tf.TensorScatterUpdate, x, np.int32(positions), updates) == expected


def test_adjacent_rows_are_one_update_however_many():
    def body(x, start, rows):
        return tf.TensorScatterUpdate(x, tf.ExpandDims(start + tf.Range(0, 40, 1), 1), rows)

    ops = builtins(body, CACHE, np.array(24, np.int32), tensor(40, 8, 32)).split()
    assert ops.count("DYNAMIC_UPDATE_SLICE") == 1
    assert "GATHER" not in ops


def test_a_scalar_update_is_written_to_every_position():
    ops = builtins(tf.TensorScatterAdd, tensor(3, 2), np.int32([[2], [0], [2]]), tensor())
    assert ops.endswith("SCATTER_ND ADD")


def test_indices_of_dynamic_depth_are_refused():
    positions = tensor(2, None, element=I32)
    reason = refusal(tf.TensorScatterUpdate, tensor(3), positions, tensor(2))
    assert "number of coordinates in each of its indices is not static" in reason


def test_a_slice_update_needs_constant_strides():
    def body(x, strides, update):
        return tf.TensorStridedSliceUpdate(x, [0], [4], strides, update)

    assert "stride is not a constant" in refusal(body, tensor(4), np.int32([2]), tensor(2))


def test_a_sorted_sum_may_skip_ids():
    ops = builtins(tf.SegmentSum, tensor(3, 2), np.int32([1, 1, 4]))
    assert ops == "REDUCE_MAX ADD UNSORTED_SEGMENT_SUM"


def test_a_product_of_i64_segments_is_refused():
    reason = refusal(tf.UnsortedSegmentProd, tensor(2, element=I64), np.int32([0, 0]), np.int32(1))
    assert "UNSORTED_SEGMENT_PROD does not take i64" in reason


def test_equal_limits_make_the_number_of_bins_static():
    def counts(fewest):
        def body(bins):
            size = tf.Minimum(4, tf.Maximum(fewest, tf.Max(bins, 0) + 1))
            return tf.DenseBincount(bins, size, np.zeros(0, np.int32))

        return builtins(body, np.int32([1, 0, 1]))

    assert counts(4) == "LESS SELECT_V2 UNSORTED_SEGMENT_SUM"
    assert "REDUCE_MAX" in counts(3)


def test_only_the_main_diagonal_has_builtins():
    assert builtins(tf.MatrixDiag, tensor(None, 3)) == "MATRIX_DIAG"
    assert builtins(tf.MatrixSetDiag, tensor(3, 4), tensor(3)) == "MATRIX_SET_DIAG"
    above = builtins(lambda x: tf.MatrixDiagV3(x, 1, -1, -1, 0.0), tensor(3))
    assert above == "GATHER RESHAPE SELECT_V2"


def test_unique_rows_are_refused():
    def body(x):
        return tf.UniqueV2.build([x, [0]]).results

    assert "only for a vector" in refusal(body, tensor(3, 2))
