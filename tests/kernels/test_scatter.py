"""The shape rules of scatters, segments, diagonals and searches."""

import numpy as np
import pytest

from tflower.dialects import tf
from tflower.ir import UNKNOWN, InvalidOp, Value
from tflower.ir.types import F32, I32


def value(*shape, element=F32):
    return Value(element, shape)


def ids(*shape):
    return value(*shape, element=I32)


@pytest.mark.parametrize(
    ("build", "problem"),
    [
        (lambda: tf.TensorScatterUpdate(value(4), ids(2, 2), value(2)), "more coordinates"),
        (lambda: tf.TensorScatterAdd(value(4, 3), ids(2, 1), value(2, 4)), "must be equal"),
        (lambda: tf.UnsortedSegmentSum(value(4, 3), ids(5), 2), "must be equal"),
        (lambda: tf.UnsortedSegmentSum(value(4), ids(4), -1), "negative size"),
        (lambda: tf.MatrixDiagPartV3(value(3, 3), 3, 0.0), "no diagonal 3"),
        (lambda: tf.MatrixDiagPartV3(value(3, 3), [1, 0], 0.0), "is above its highest"),
        (lambda: tf.MatrixDiagPartV3(value(3, 3), 0, 0.0, align="UP"), "its align is 'UP'"),
        (lambda: tf.MatrixDiagV3(value(3), 0, 4, 4, 0.0), "need the length 4, not 3"),
        (lambda: tf.MatrixSetDiagV3(value(3, 3), value(3), 1), "must be equal"),
        (lambda: tf.DiagPart(value(2, 2, 2)), "even rank"),
        (lambda: tf.DynamicPartition(value(2), ids(2), num_partitions=2**40), "from 1 to 4096"),
        (
            lambda: tf.DynamicPartition(value(2), [0, 2], num_partitions=2),
            "partition that it lacks",
        ),
        (lambda: tf.DynamicStitch([0, -1], value(2)), "negative index"),
        (lambda: tf.DenseBincount(ids(2, 2, 2), 3, value(0)), "rank 2 or less"),
    ],
)
def test_invalid_operands(build, problem):
    with pytest.raises(InvalidOp, match=problem):
        build()


def test_constant_operands_give_static_shapes():
    assert tf.Where(np.array([[True, False], [True, True]])).shape == (3, 2)
    assert tf.Unique([3, 1, 3]).shape == (2,)
    assert tf.SegmentMax(value(3, 2), [1, 1, 4]).shape == (5, 2)
    assert tf.DynamicStitch([0, 3], 1, value(2, 5), value(5)).shape == (4, 5)


def test_a_square_matrix_keeps_its_symbolic_size():
    diagonal = value(UNKNOWN)
    matrix = tf.MatrixDiagV3(diagonal, 0, -1, -1, 0.0)
    assert matrix.shape == diagonal.shape * 2
    assert tf.MatrixDiagPartV3(matrix, 0, 0.0).shape == diagonal.shape
