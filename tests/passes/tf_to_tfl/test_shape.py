import numpy as np
import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf
from tflower.rewrite import observing


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (tf.Shape, "SHAPE"),
        (tf.Size, "SHAPE REDUCE_PROD"),
        (lambda x: tf.ExpandDims(x, -1), "EXPAND_DIMS"),
        (lambda x: tf.Squeeze(x, squeeze_dims=(1,)), "SQUEEZE"),
        (lambda x: tf.Reshape(x, [-1]), "RESHAPE"),
        (lambda x: tf.Tile(x, [1, 2, 3]), "TILE"),
        (lambda x: tf.Transpose(x, [-1, 1, 0]), "TRANSPOSE"),
        (lambda x: tf.ReverseV2(x, [0, -1]), "STRIDED_SLICE"),
        (lambda x: tf.ReverseV2(x, [-1]), "REVERSE_V2"),
        (
            lambda x: tf.BroadcastTo(x, tf.BroadcastArgs(tf.Shape(x), [2, 1])),
            "SHAPE BROADCAST_ARGS BROADCAST_TO",
        ),
    ],
)
def test_two_dynamic_sizes(body, expected):
    calls = [[random(2, 1, 3)], [random(4, 1, 1)]]
    assert builtins(body, tensor(None, 1, None), calls=calls) == expected


def test_an_i64_shape_is_narrowed():
    assert builtins(tf.Reshape, tensor(2, 3), np.int64([3, -1])) == "CAST RESHAPE"


def test_a_scalar_is_not_transposed():
    assert builtins(lambda x, order: -tf.Transpose(x, order), random(), np.int32([])) == "NEG"


def test_reversing_an_unknown_number_of_axes_is_refused():
    def body(x, y):
        return tf.ReverseV2(x, tf.Range(0, tf.Minimum(tf.Size(y), 2), 1))

    assert "one axis at a time" in refusal(body, tensor(2, 2), tensor(None))


def test_a_function_of_each_element_needs_no_rank():
    calls = [[random(batch, 1)] for batch in (3, 1, 2)]
    ops = builtins(lambda x: tf.Sigmoid(tf.Squeeze(x)), tensor(None, 1), calls=calls)
    assert ops == "SQUEEZE LOGISTIC"


def test_an_unknown_rank_is_refused_with_the_remedy():
    assert "--input-shape" in refusal(lambda x: tf.Roll(tf.Squeeze(x), 1, 0), tensor(None, 1, 2))


def test_a_vector_needs_no_transpose_whatever_the_permutation():
    assert builtins(lambda x, p: -tf.Transpose(x, p), tensor(3), np.int32([0])) == "NEG"


def test_reversing_and_unpacking_take_an_input_that_turns_out_empty():
    def body(x):
        parts = [tf.ReverseV2(x, [0]), *tf.Unpack.build([x], {"num": 2}).results]
        return [tf.Sum(part, [-1]) for part in parts]

    builtins(body, tensor(2, None), calls=[[random(2, size)] for size in (3, 0, 1)])


def test_sequences_along_the_batch_are_refused():
    def body(x):
        return tf.ReverseSequence(x, [1, 2], seq_dim=0, batch_dim=0)

    with observing(None):  # The op has no values that a rewrite could be checked against.
        assert "needs a seq_dim other than its batch_dim" in refusal(body, tensor(2, 2))
