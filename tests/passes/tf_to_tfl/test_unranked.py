"""One file runs on tensors whose rank changes from call to call."""

import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tests.passes.tf_to_tfl.lowering import refusal
from tflower.dialects import tf
from tflower.ir.types import I32

SHAPES = [(2, 4), (3, 2, 4), (2, 1, 2, 4), (4, 4)]
INPUTS = tensor(None), tensor(None, element=I32)


def check(body, shapes=SHAPES):
    calls = [[random(np.prod(shape)), np.int32(shape)] for shape in shapes]
    check_conversion(lambda x, shape: body(tf.Reshape(x, shape) + 1), *INPUTS, calls=calls)


def sliced(x, begin, **masks):
    return tf.StridedSlice(x, begin, [3] * len(begin), [1] * len(begin), **masks)


def along_an_axis(x, axis):
    return [
        *(op(x, axis) for op in (tf.Sum, tf.Mean, tf.Max, tf.Min, tf.Prod, tf.ArgMax, tf.ArgMin)),
        *(op(tf.Greater(x, 0), axis) for op in (tf.All, tf.Any)),
        tf.Cumsum(x, axis),
        tf.ConcatV2(x, -x, axis),
        tf.Pack(x, -x, axis=axis),
        tf.ExpandDims(x, axis),
        tf.GatherV2(x, [0, 0], axis),
        tf.OneHot(tf.Cast(x, DstT=I32), 2, 1.0, 0.0, axis=max(axis, -1)),
        tf.ReverseV2(x, [axis]),
        *tf.Split.build([axis, tf.ConcatV2(x, x, axis)], {"num_split": 2}).results,
    ]


@pytest.mark.parametrize("axis", [1, -2])
def test_ops_along_an_axis(axis):
    check(lambda x: along_an_axis(x, axis))


def test_a_dense_layer():
    weights, bias = random(4, 3), random(3)
    check(lambda x: tf.Softmax(tf.BiasAdd(tf.BatchMatMulV2(x, weights), bias)))


def test_measuring():
    check(lambda x: [tf.Shape(x), tf.Rank(x), tf.Size(x), tf.ZerosLike(x)])


def test_an_ellipsis_stands_for_any_number_of_axes():
    check(
        lambda x: [
            sliced(x, [1], shrink_axis_mask=1),
            sliced(x, [0, 1], ellipsis_mask=1),
            sliced(x, [1, 0, 0, -1], ellipsis_mask=2, new_axis_mask=4, shrink_axis_mask=8),
        ]
    )


def test_an_operand_tells_the_rank():
    check(lambda x: [tf.Transpose(x, [1, 0]), tf.Slice(x, [0, 1], [-1, 2])], [(2, 4), (3, 3)])


def test_an_image_has_four_axes():
    check(lambda x: tf.SpaceToDepth(x, block_size=2), [(1, 2, 4, 3), (2, 2, 2, 1)])


@pytest.mark.parametrize("ensured", [tensor(None, 4), tensor(None, None)])
def test_an_ensured_shape_tells_the_rank(ensured):
    check(lambda x: tf.Roll(tf.EnsureShape(x, shape=ensured), 1, 1), [(2, 4), (3, 4)])


def test_a_kernel_that_needs_the_rank_is_named():
    reason = refusal(lambda x: tf.Where(tf.Squeeze(x)), tensor(None, 1))
    assert "WHERE needs inputs of known rank" in reason
