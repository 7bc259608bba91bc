import numpy as np

from tests.harness import random, tensor
from tests.harness.regions import branch, loop, region
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf
from tflower.ir.types import BOOL, I32


def either(condition, x):
    return branch(condition, lambda: [x * 2, x], lambda: [-x, tf.OnesLike(x)])


def test_branches():
    calls = [[np.asarray(taken), random(size)] for taken, size in ((True, 2), (False, 4))]
    assert builtins(either, tensor(element=BOOL), tensor(None), calls=calls).startswith("IF")


def test_a_condition_that_is_no_boolean_is_refused():
    assert "IF does not take i32" in refusal(either, tensor(element=I32), tensor(2))


def test_a_loop_that_captures_and_swaps():
    def body(turns, x, y):
        def step(left, a, b):
            return left - 1, b + x, a

        return loop(lambda left, *_: tf.Greater(left, 0), step, turns, x, y)

    calls = [[np.asarray(turns, np.int32), random(2), random(2)] for turns in (3, 0, 2)]
    ops = builtins(body, tensor(element=I32), tensor(2), tensor(2), calls=calls)
    assert ops.startswith("WHILE GREATER")


def append_three_times(start, x):
    types = tensor(element=I32), tensor(None)
    condition = region(lambda turn, _: [tf.Less(turn, 3)], types)
    step = region(lambda turn, grown: [turn + 1, tf.ConcatV2(grown, x, 0)], types)
    return tf.WhileRegion.build([0, start], {}, [condition, step]).results[1]


def test_a_loop_value_may_grow():
    assert builtins(append_three_times, tensor(2), tensor(1)).startswith("WHILE")


def test_a_loop_value_that_grows_from_empty_is_refused():
    assert "starts empty" in refusal(append_three_times, tensor(0), tensor(1))
