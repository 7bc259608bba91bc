import pytest

from tests.harness import random, rewritten, tensor
from tflower.dialects import tf


@pytest.mark.parametrize(
    ("body", "left"),
    [
        (lambda x: tf.ConcatV2(random(2, 0), x, -1), []),
        (lambda x: tf.ConcatV2(x, random(0, 3), x, 0), ["ConcatV2"]),
        (lambda x: tf.Split(0, x, num_split=1), []),
        (lambda x: tf.SplitV(x, [-1], 1, num_split=1), []),
        (lambda x: tf.Pack(x, axis=-1), ["Reshape"]),
    ],
)
def test_trivial_joins_and_splits(body, left):
    assert rewritten("tf-canonicalize", body, tensor(2, 3)) == left


@pytest.mark.parametrize(
    "parts",
    [
        lambda shape: tf.Unpack.build([shape], {"num": 2}),
        lambda shape: tf.Split.build([0, shape], {"num_split": 2}),
        lambda shape: tf.SplitV.build([shape, [1, 1], 0], {"num_split": 2}),
    ],
)
def test_the_static_part_of_a_split_shape_is_a_constant(parts):
    def body(x):
        batch, width = parts(tf.Shape(x)).results
        return batch, tf.Sqrt(tf.Cast(width, DstT=x.element))

    assert "Sqrt" not in rewritten("tf-canonicalize", body, tensor(None, 4))
