import numpy as np
import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf

X = tensor(None, 4)


@pytest.mark.parametrize(
    ("body", "builtin"),
    [
        (lambda x: tf.ConcatV2(x, random(2, 4), -2), "CONCATENATION"),
        (lambda x: tf.Pack(x, x, axis=-1), "PACK"),
        (lambda x: tf.Unpack.build([x], {"num": 4, "axis": -1}).results, " ".join(["GATHER"] * 4)),
        (lambda x: tf.Split.build([-1, x], {"num_split": 2}).results, "SPLIT"),
        (lambda x: tf.SplitV.build([x, np.int64([-1, 1]), 0], {"num_split": 2}).results, "SPLIT_V"),
    ],
)
def test_joining(body, builtin):
    assert builtins(body, X) == builtin


def test_a_static_shape_unpacks_in_one_op():
    assert builtins(lambda x: tf.Unpack.build([x], {"num": 2}).results, tensor(2, 3)) == "UNPACK"


def test_i64_unpacks_by_splitting():
    def body(x):
        return tf.Unpack.build([x], {"num": 2, "axis": -1}).results

    assert builtins(body, np.int64([[1, 2**40], [3, 4]])) == "SPLIT RESHAPE RESHAPE"


def test_an_axis_that_is_an_input_is_refused():
    reason = refusal(lambda x, axis: tf.ConcatV2(x, x, axis), X, np.asarray(0, np.int32))
    assert "axis is not a constant" in reason
