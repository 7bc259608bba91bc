import numpy as np
import pytest

from tests.harness import check_conversion, random, rewritten, tensor
from tests.harness.building import outside
from tests.harness.regions import loop
from tflower.dialects import tf
from tflower.dialects.tf.sizes import as_value, sizes_of
from tflower.ir.types import F32

WIDE = 4096


def recurrent(turns=None, first=0, axis=0, source=lambda sequence, state: sequence):
    def body(sequence, state):
        inputs, states, bias = random(sequence.shape[2], 4) / 256, random(4, 4) / 8, random(4)
        limit = outside(as_value(turns or sizes_of(sequence)[0]))

        def turn(i, state):
            step = tf.GatherV2(source(sequence, state), i, axis)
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


@pytest.mark.parametrize(
    "form", [{"axis": 1}, {"source": lambda x, state: x + tf.Sum(state, [0, 1])}]
)
def test_other_reads_are_projected_in_the_loop(form):
    assert not before_the_loop(
        check_conversion(recurrent(**form), tensor(2, 2, WIDE), tensor(2, 4))
    )


def test_a_large_batch_is_projected_in_the_loop():
    assert not before_the_loop(check_conversion(recurrent(), tensor(2, 9, WIDE), tensor(9, 4)))


@pytest.mark.parametrize(("option", "is_hoisted"), [("=for-litert", False), ("", True)])
def test_weights_are_unpacked_where_they_are_used(option, is_hoisted):
    def body(state):
        def turn(i, state):
            return i + 1, tf.MatMul(state, tf.Cast(random(4, 4, dtype=np.float16), DstT=F32))

        return loop(lambda i, _: tf.Less(i, 3), turn, np.int32(0), state)[1]

    ops = rewritten(f"loop-invariant-code-motion{option}", body, tensor(2, 4))
    assert (ops[0] == "Cast") == is_hoisted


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


def test_what_a_turn_yields_stays_in_the_loop_and_needs_no_copy():
    def body(memory, state):
        def turn(i, _):
            return i + 1, tf.Tanh(memory)

        return loop(lambda i, _: tf.Less(i, 3), turn, np.int32(0), state)[1]

    assert check_conversion(body, *[tensor(2, 4)] * 2).ops == ["WHILE", "LESS", "ADD", "TANH"]
