import numpy as np
import pytest

from tests.harness import random, tensor
from tests.harness.building import outside
from tests.harness.regions import branch, loop, region
from tests.harness.xla import exported
from tests.passes.tf_to_stablehlo.lowering import refusal
from tflower.dialects import tf
from tflower.ir.types import BOOL, I32, element_of

COUNT = tensor(element=I32)


def count(number):
    return np.asarray(number, np.int32)


@pytest.mark.parametrize(
    "conditions",
    [[np.asarray(True), np.asarray(False)], [count(2), count(0)], [np.zeros(1), np.zeros(0)]],
)
def test_any_tensor_is_a_condition(conditions):
    def body(condition, x):
        return branch(condition, lambda: [x * 2, x], lambda: [-x, tf.OnesLike(x)])

    kind = tensor(*[None] * conditions[0].ndim, element=element_of(conditions[0].dtype))
    calls = [[condition, random(size)] for condition, size in zip(conditions, (2, 4), strict=True)]
    assert exported(body, kind, tensor(None), calls=calls).endswith("if")


def test_cases():
    def body(index, x):
        branches = [region(lambda: x), region(lambda: -x), region(lambda: x * x)]
        return tf.CaseRegion.build([index], {}, branches).results

    calls = [[count(index), random(2)] for index in (-1, 0, 1, 2, 3)]
    assert exported(body, COUNT, tensor(None), calls=calls) == "negate multiply case"


@pytest.mark.parametrize("size", [2, None])
def test_branches_of_different_shapes_are_refused(size):
    def body(condition, x):
        return branch(condition, lambda: x, lambda: tf.ConcatV2(x, x, 0))

    assert "branches give different shapes" in refusal(body, tensor(element=BOOL), tensor(size))


def test_a_loop_that_captures_swaps_and_indexes():
    def body(turns, x, y):
        def step(turn, a, b):
            return turn + 1, b + tf.GatherV2(x, turn, 0), tf.Tanh(a)

        return loop(lambda turn, *_: tf.Less(turn, turns), step, count(0), y, y * 2)

    calls = [[count(turns), random(3, size), random(size)] for turns, size in ((3, 2), (0, 4))]
    assert exported(body, COUNT, tensor(3, None), tensor(None), calls=calls).endswith("while")


def carrying(step):
    def body(x):
        types = COUNT, tensor(None)
        condition = region(lambda turn, _: [tf.Less(turn, 3)], types)
        regions = [condition, region(lambda turn, value: [turn + 1, step(value, x)], types)]
        return tf.WhileRegion.build([0, x], {}, regions).results[1]

    return body


@pytest.mark.parametrize("size", [2, None])
def test_a_loop_value_may_not_change_its_shape(size):
    reason = refusal(carrying(lambda value, x: tf.ConcatV2(value, x, 0)), tensor(size))
    assert "changes its shape" in reason


@pytest.mark.parametrize("rows", [3, None])
def test_a_growing_loop_is_refused_though_a_dynamic_size_suits_no_trial(rows):
    def step(turn, y):
        return turn + 1, tf.ConcatV2(y, tf.MatMul(y, random(5, 5)), 0)

    def body(x):
        types = COUNT, tensor(None, None)
        regions = [region(lambda turn, _: [tf.Less(turn, 2)], types), region(step, types)]
        return tf.Shape(tf.WhileRegion.build([count(0), x], {}, regions).results[1])

    assert "changes its shape" in refusal(body, tensor(rows, None))


def test_the_size_of_a_loop_that_shrinks_only_at_untried_sizes():
    def step(turn, y):
        return turn + 1, tf.StridedSlice(y, [0], [1000], [1])

    def body(x):
        types = COUNT, tensor(None)
        regions = [region(lambda turn, _: [tf.Less(turn, 2)], types), region(step, types)]
        return tf.Shape(tf.Neg(tf.WhileRegion.build([count(0), x], {}, regions).results[1]))

    assert "only sizes are taken from it" in refusal(body, tensor(None))


@pytest.mark.parametrize("size", [2, None])
def test_a_loop_value_may_pass_through_other_shapes(size):
    def shifted(value, x):
        return tf.Slice(tf.ConcatV2(value, x, 0), [1], tf.Shape(x))

    assert exported(carrying(shifted), tensor(size)).endswith("while")


def test_a_shape_from_a_loop_counter_is_refused():
    reason = refusal(
        lambda x: loop(
            lambda turn, _: tf.Less(turn, 3),
            lambda turn, total: [turn + 1, total + tf.Sum(tf.Fill(tf.Pack(turn), x), [0])],
            count(0),
            outside(tf.Neg(x)),
        ),
        tensor(),
    )
    assert "Fill" in reason and "depends on data" in reason


def test_branches_that_agree_only_at_small_sizes_are_refused():
    def body(x):
        cropped = tf.StridedSlice(x, [0], [16], [1])
        return branch(tf.Greater(tf.Size(x), 16), lambda: -cropped, lambda: -x)

    assert "different shapes" in refusal(body, tensor(None))
