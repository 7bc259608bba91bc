import pytest

from tests.harness import check_conversion, random, tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf
from tflower.ir.types import F64


@pytest.mark.parametrize(
    ("op", "first", "second", "builtin"),
    [
        (tf.Less, (2, 3, 2, 2, 3), (), "LESS"),
        (tf.Greater, (None, 2, None, 2, 3), (None, 1, 1, 2, 3), "GREATER"),
        (tf.Maximum, (2, 1, 1, 3, 2, 2), (4, 2, 3, 1, 1), "MAXIMUM"),
        (tf.Sub, (None, 2, 2, 2, 2, 2, 3), (2, 1, 1), "SUB"),
        (tf.Less, (1, 1, 1, 1, 1), (1,), "LESS"),
    ],
)
def test_axes_merge_above_the_kernels_rank(op, first, second, builtin):
    ops = builtins(op, tensor(*first), tensor(*second)).split()
    assert ops.count(builtin) == 1
    assert ops[-1] == "RESHAPE"


def test_either_dynamic_size_may_turn_out_to_be_1():
    calls = [[random(m, 2, 2, 2, 3), random(n, 2, 2, 1, 1)] for m, n in ((1, 4), (4, 1), (2, 2))]
    inputs = tensor(None, 2, 2, 2, 3), tensor(None, 2, 2, 1, 1)
    assert "LESS" in builtins(tf.Less, *inputs, calls=calls)


def test_a_function_above_every_kernels_rank():
    assert builtins(tf.Tanh, tensor(None, *[2, 1] * 4)) == "RESHAPE TANH RESHAPE"


def test_equal_shapes_need_no_merging():
    assert builtins(tf.Less, *[tensor(2, 2, 2, 2, 2)] * 2) == "LESS"


def test_operands_whose_axes_alternate_are_expanded():
    ops = builtins(tf.Less, tensor(2, 1, 2, 1, 2), tensor(2, 1, 2, 1))
    assert ops == "BROADCAST_TO BROADCAST_TO LESS"


def test_doubles_are_expanded_too():
    ops = builtins(tf.Atan2, tensor(2, 3, element=F64), tensor(3, element=F64))
    assert ops.endswith("ATAN2")


def test_dynamic_operands_are_expanded_to_the_shape_of_each_run():
    calls = [[random(m, 1, 2, 1, 2), random(n, 2, 1, 2, 1)] for m, n in ((1, 4), (4, 1), (2, 2))]
    ops = builtins(tf.Less, tensor(None, 1, 2, 1, 2), tensor(None, 2, 1, 2, 1), calls=calls)
    assert ops == "SHAPE SHAPE BROADCAST_ARGS BROADCAST_TO BROADCAST_TO LESS"


def test_a_constant_is_not_expanded_where_axes_can_merge():
    converted = check_conversion(lambda x: tf.Less(x, 0.5), tensor(*[8] * 5))
    assert converted.ops == ["RESHAPE", "LESS", "RESHAPE"]
    assert len(converted.content) < 8**5


def test_all_three_operands_of_a_selection_count():
    inputs = random(2, 1, 1, 1, 1, 2, dtype=bool), random(2, 2, 2, 2, 1), random(2)
    assert builtins(tf.SelectV2, *inputs).endswith("SELECT_V2 RESHAPE")


def test_axes_that_alternate_beyond_every_kernel_are_refused():
    assert "above 8" in refusal(tf.Less, tensor(*[2, 1] * 5), tensor(*[1, 2] * 5))


@pytest.mark.parametrize("batch", [(2, 2, 3, 2), (2, 1, 1, 2), (2,)])
def test_batch_axes_merge(batch):
    ops = builtins(tf.BatchMatMulV2, tensor(2, 2, 3, 2, None, 4), tensor(*batch, 4, 2)).split()
    assert ops.count("BATCH_MATMUL") == 1


@pytest.mark.parametrize(
    ("rank", "expected"), [(6, "FULLY_CONNECTED"), (7, "RESHAPE FULLY_CONNECTED RESHAPE")]
)
def test_dense_layers(rank, expected):
    assert builtins(lambda x: tf.BatchMatMulV2(x, random(2, 3)), tensor(*[2] * rank)) == expected
