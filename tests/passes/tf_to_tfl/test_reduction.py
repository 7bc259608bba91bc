import pytest

from tests.harness import tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf
from tflower.ir import dense
from tflower.ir.types import BOOL, F32, I64
from tflower.rewrite import observing

REDUCERS = {
    tf.All: "REDUCE_ALL",
    tf.Any: "REDUCE_ANY",
    tf.Max: "REDUCE_MAX",
    tf.Min: "REDUCE_MIN",
    tf.Mean: "MEAN",
    tf.Prod: "REDUCE_PROD",
    tf.Sum: "SUM",
    tf.ArgMax: "ARG_MAX",
    tf.ArgMin: "ARG_MIN",
    tf.Cumsum: "CUMSUM",
}


@pytest.mark.parametrize("op", REDUCERS, ids=str)
def test_reduction(op):
    x = tensor(None, 2, 4, element=BOOL if op in (tf.All, tf.Any) else F32)
    assert builtins(lambda x: op(x, dense(-2, I64)), x) == REDUCERS[op]


@pytest.mark.parametrize("keep_dims", [False, True])
def test_axes_merge_above_rank_6(keep_dims):
    x = tensor(None, 2, 3, 2, 2, 3, 2)
    ops = builtins(lambda x: tf.Mean(x, [2, 3, -1], keep_dims=keep_dims), x)
    assert ops == "RESHAPE MEAN RESHAPE"


def test_axes_that_alternate_are_brought_together():
    assert (
        builtins(lambda x: tf.Sum(x, [1, 3, 5]), tensor(*[2] * 7))
        == "TRANSPOSE RESHAPE SUM RESHAPE"
    )


def test_axes_that_would_merge_beyond_32_bits_are_refused():
    with observing(None):
        assert "rank above 6" in refusal(lambda x: tf.Sum(x, [0]), tensor(2, *[100] * 6))
