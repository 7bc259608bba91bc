import numpy as np
import pytest

from tests.harness import build, interpret, tensor
from tests.harness.regions import branch, loop, variable
from tflower import Error
from tflower.dialects import func, tf
from tflower.interpreter import Interpreter
from tflower.ir.types import F32, I32


def test_a_branch_in_a_loop():
    def collatz_steps(start):
        def step(n, count):
            is_even = tf.Equal(tf.FloorMod(n, 2), 0)
            return branch(is_even, lambda: tf.FloorDiv(n, 2), lambda: n * 3 + 1), count + 1

        return loop(lambda n, _: tf.Greater(n, 1), step, start, np.int32(0))[1]

    assert interpret(build(collatz_steps, tensor(element=I32)), np.array(6, np.int32)) == [8]


def test_variables_keep_their_values_between_calls():
    module = build(lambda _: tf.ReadVariableOp(variable("sum", np.float32(1)), dtype=F32), tensor())
    (function,) = func.entries(module)
    body = function.regions[0]
    update = tf.AssignAddVariableOp.build([body.first.result, body.arguments[0]])
    body.insert(update, before=body.first.next)
    interpreter = Interpreter(module)
    assert [interpreter.call(function, [np.float32(2)])[0] for _ in range(2)] == [3, 5]


def test_a_failing_kernel_names_its_node():
    module = build(lambda i: tf.GatherV2(np.float32([1, 2]), i, 0), tensor(element=I32))
    with pytest.raises(Error, match=r"'node2' \(GatherV2\): index 5 is out of bounds"):
        interpret(module, np.array(5, np.int32))
