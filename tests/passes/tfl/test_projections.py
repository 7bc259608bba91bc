import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tests.harness.building import outside
from tests.harness.regions import loop
from tflower.dialects import tf
from tflower.dialects.tf.sizes import as_value, sizes_of

WIDE = 4096


def recurrent(turns=None, first=0):
    def body(sequence, state):
        inputs, states, bias = random(sequence.shape[2], 4) / 256, random(4, 4) / 8, random(4)
        limit = outside(as_value(turns or sizes_of(sequence)[0]))

        def turn(i, state):
            step = tf.GatherV2(sequence, i, 0)
            return i + 1, tf.Tanh(tf.MatMul(step, inputs) + tf.MatMul(state, states) + bias)

        return loop(lambda i, _: tf.Less(i, limit), turn, np.int32(first), state)[1]

    return body


def before_the_loop(converted):
    return converted.ops[: converted.ops.index("WHILE")]


def test_the_input_is_projected_before_the_loop_with_the_bias():
    converted = check_conversion(recurrent(), tensor(5, 2, WIDE), tensor(2, 4))
    assert before_the_loop(converted) == ["FULLY_CONNECTED"]
    assert (converted.ops.count("FULLY_CONNECTED"), converted.ops.count("ADD")) == (2, 2)


def test_a_sequence_of_any_length_is_projected_before_the_loop():
    calls = [
        [random(length, batch, WIDE), random(batch, 4)]
        for length, batch in ((4, 2), (0, 1), (1, 3))
    ]
    converted = check_conversion(
        recurrent(), tensor(None, None, WIDE), tensor(None, 4), calls=calls
    )
    assert "FULLY_CONNECTED" in before_the_loop(converted)


@pytest.mark.parametrize("form", [{"turns": 2}, {"first": 3}])
def test_a_loop_that_reads_only_some_steps_projects_only_those(form):
    assert not before_the_loop(
        check_conversion(recurrent(**form), tensor(5, 2, WIDE), tensor(2, 4))
    )


def test_a_small_layer_stays_in_the_loop():
    assert not before_the_loop(check_conversion(recurrent(), tensor(5, 2, 3), tensor(2, 4)))


def test_what_is_the_same_in_every_turn_comes_before_the_loop():
    def body(memory, state):
        def turn(i, state):
            return i + 1, tf.Tanh(state + tf.MatMul(memory, random(3, 4)))

        return loop(lambda i, _: tf.Less(i, 3), turn, np.int32(0), state)[1]

    assert before_the_loop(check_conversion(body, tensor(2, 3), tensor(2, 4))) == [
        "FULLY_CONNECTED"
    ]
