import numpy as np

from tests.harness import random, tensor
from tests.harness.regions import branch, loop, region
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf
from tflower.ir.types import BOOL, I32


def either(condition, x):
    return branch(condition, lambda: [x * 2, x], lambda: [-x, tf.OnesLike(x)])


def test_branches():
    calls = [[np.asarray(taken), random(size)] for taken, size in ((True, 2), (False, 4))]
    assert builtins(either, tensor(element=BOOL), tensor(None), calls=calls).startswith("IF")


def test_a_condition_may_be_a_number_or_a_tensor():
    calls = [[np.asarray(n, np.int32), random(2)] for n in (0, -4)]
    assert builtins(either, *calls[0], calls=calls).startswith("NOT_EQUAL IF")
    calls = [[np.zeros(n, np.int32), random(2)] for n in (2, 0)]
    assert "GREATER IF" in builtins(either, tensor(None, element=I32), tensor(2), calls=calls)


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


def test_a_loop_value_may_grow_from_empty():
    assert "WHILE" in builtins(append_three_times, tensor(0), tensor(1))
    calls = [[random(size), random(1)] for size in (2, 0, 1)]
    assert "WHILE" in builtins(append_three_times, tensor(None), tensor(1), calls=calls)
