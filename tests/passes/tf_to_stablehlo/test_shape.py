import numpy as np
import pytest

from tests.harness import random, tensor
from tests.harness.xla import exported
from tests.passes.tf_to_stablehlo.lowering import at_sizes, refusal
from tflower.dialects import tf
from tflower.dialects.tf.sizes import sizes_of
from tflower.ir.types import I32, I64

X = tensor(None, 2, None)


@pytest.mark.parametrize(
    "body",
    [
        lambda x: tf.Reshape(x, [-1, 2]),
        lambda x: tf.Reshape(x, tf.Pack(tf.Minimum(sizes_of(x)[2] + 2, 2), -1)),
        lambda x: tf.Reshape(x, tf.Pack(2, tf.Minimum(sizes_of(x)[0], -1))),
        lambda x: tf.ExpandDims(x, -2),
        lambda x: tf.Squeeze(tf.ExpandDims(x, 0) + 1, squeeze_dims=(0,)),
        lambda x: tf.Tile(x, tf.Pack(1, sizes_of(x)[0], 2)),
        lambda x: tf.BroadcastTo(x, tf.ConcatV2([2], tf.Shape(x), 0)),
        lambda x: tf.Pack(x, -x, axis=-1),
        lambda x: tf.Unpack.build([x], {"num": 2, "axis": 1}).results,
        lambda x: tf.Split.build([0, tf.ConcatV2(x, -x, 0)], {"num_split": 2}).results,
        lambda x: tf.SplitV.build([x, [0, -1], 2], {"num_split": 2}).results,
        lambda x: tf.Pad(x, tf.Reshape(tf.Tile(tf.Shape(x), [2]), [3, 2])),
        lambda x: tf.OneHot(tf.Range(-1, sizes_of(x)[0], 1), sizes_of(x)[2], 2.0, -1.0, axis=0),
        lambda x: tf.Range(sizes_of(x)[0] * 3, -1, -2),
        lambda x: tf.Size(x, out_type=I64),
    ],
)
def test_dynamic_sizes(body):
    assert at_sizes(body, X, sizes=(3, 1, 0))


def test_a_static_model_has_no_dynamic_op():
    ops = exported(lambda x: tf.Tile(tf.Reshape(x, [-1, 2]), [2, 1]), tensor(3, 4))
    assert ops == "reshape broadcast_in_dim reshape"


def test_a_tensor_that_is_needed_only_for_its_shape_may_have_any():
    def body(x, shape):
        return tf.Shape(tf.Reshape(x, shape))

    calls = [[random(12), np.int32(shape)] for shape in ([3, -1], [-1, 6])]
    assert "dynamic_reshape" not in exported(body, tensor(12), tensor(2, element=I32), calls=calls)


@pytest.mark.parametrize("axes", [[0], [-1, 0], [1]])
def test_the_axes_to_reverse_may_depend_on_data(axes):
    assert "select" in exported(tf.ReverseV2, tensor(2, 3), np.int32(axes))


@pytest.mark.parametrize(
    "name, body",
    [
        ("Fill", lambda x, given: tf.Fill(given, 1.0)),
        ("Reshape", tf.Reshape),
        ("Tile", tf.Tile),
        ("Transpose", tf.Transpose),
        ("Sum", tf.Sum),
        ("Slice", lambda x, given: tf.Slice(x, [0, 0], given)),
        ("StridedSlice", lambda x, given: tf.StridedSlice(x, [0, 0], [2, 2], given)),
        ("StridedSlice", lambda x, given: tf.StridedSlice(x, given, [2, 2], [1, 1])),
    ],
)
def test_a_shape_that_depends_on_data_is_refused_by_name(name, body):
    heading, line = refusal(body, tensor(2, 3), tensor(2, element=I32)).splitlines()
    assert "cannot be converted for StableHLO" in heading
    assert line.startswith(f"  {name} (1 node, 'node") and "depends on data" in line


def test_only_the_op_that_loses_the_rank_is_named():
    _, line = refusal(lambda x: tf.Exp(tf.Tanh(tf.Squeeze(x))), X).splitlines()
    assert line.startswith("  Squeeze") and "--input-shape" in line


@pytest.mark.parametrize("rows", [0, None])
def test_zeros_are_left_out_when_an_open_size_is_found(rows):
    def body(x):
        flat = tf.Reshape(x, tf.Pack(tf.Maximum(sizes_of(x)[0], 0), -1))
        return tf.MatMul(flat, random(6, 2)), flat

    ops = exported(body, tensor(rows, 2, 3), calls=[[random(0, 2, 3)]])
    assert ("dot_general" in ops) == (rows is None)
