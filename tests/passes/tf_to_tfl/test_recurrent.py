import numpy as np
import pytest

from tests.harness import LiteRT, build, random, tensor, to_bytes
from tests.harness.building import outside
from tests.harness.regions import loop, variable
from tflower.dialects import func, tf
from tflower.interpreter import Interpreter
from tflower.ir import dense
from tflower.ir.types import F32, I32, STRING
from tflower.pipelines import TO_TFLITE, with_fused_rnn
from tflower.rewrite import observing, run_passes

BATCH, STEPS, FEATURES, UNITS = 2, 5, 3, 4
LSTM, RNN = "UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN"
ZEROS = np.zeros((BATCH, UNITS), np.float32)


def weights(*shape):
    return random(*shape, low=-0.6, high=0.6)


def affine(x, h, width):
    total = tf.MatMul(x, weights(FEATURES, width)) + tf.MatMul(h, weights(UNITS, width))
    return tf.BiasAdd(total, weights(width))


def combined(gates, c, inner=tf.Tanh, outer=tf.Tanh, gate=tf.Sigmoid):
    i, f, g, o = gates
    c = gate(f) * c + inner(g) * gate(i)
    return gate(o) * outer(c), c


def split(total):
    return tf.Split.build([1, total], {"num_split": 4}).results


def lstm(x, h, c, **functions):
    return combined(split(affine(x, h, 4 * UNITS)), c, **functions)


def lstm_by_gate(x, h, c):
    return combined([affine(x, h, UNITS) for _ in range(4)], c, tf.Relu, tf.Relu)


def tf1_lstm(x, h, c):
    kernel = weights(4 * UNITS, FEATURES + UNITS)
    i, g, f, o = split(tf.MatMul(tf.ConcatV2(x, h, 1), kernel, transpose_b=True))
    return combined([i, f + 1.0, g, o], c)


def remembering_lstm(x, h, c):
    """Its state passes 10, where other converters clip it."""
    i, f, g, o = split(affine(x, h, 4 * UNITS))
    return combined([i + 9.0, f + 9.0, g + 9.0, o], c, tf.Relu, tf.Relu)


def linear_lstm(x, h, c):
    return lstm(x, h, c, inner=tf.Identity, outer=tf.Identity)


def simple(x, h):
    return [tf.Tanh(affine(x, h, UNITS))]


def run_cell(cell, x, states, read_at=lambda turn: turn):
    steps = outside(tf.GatherV2(tf.Shape(x), 1, 0))
    rows = outside(tf.TensorListFromTensor(tf.Transpose(x, [1, 0, 2]), [-1, FEATURES]))

    def step(turn, outputs, *old):
        row = tf.TensorListGetItem(rows, read_at(turn), [-1, FEATURES], element_dtype=F32)
        new = cell(row, *old)
        return turn + 1, tf.TensorListSetItem(outputs, turn, new[0]), *new

    first = tf.TensorListReserve([-1, UNITS], steps)
    _, outputs, *last = loop(
        lambda turn, *_: tf.Less(turn, steps), step, np.int32(0), first, *states
    )
    sequence = tf.TensorListStack(outputs, [-1, UNITS], element_dtype=F32)
    return tf.Transpose(sequence, [1, 0, 2]), *last


def stateless(cell, start=ZEROS, results=2, **options):
    count = 1 if cell is simple else 2
    return lambda x: run_cell(cell, x, [start] * count, **options)[:results]


def stateful(cell, start=ZEROS, shows_state=False, shows_last=False):
    def body(x):
        handles = [outside(variable(name, start)) for name in "hc"[: 1 if cell is simple else 2]]
        states = [outside(tf.ReadVariableOp(handle, dtype=F32)) for handle in handles]
        outputs, *last = run_cell(cell, x, states)
        for handle, value in zip(handles, last, strict=True):
            outside_op(tf.AssignVariableOp.build([handle, value]), handle)
        if shows_last:
            return last[0]
        return [outputs, states[0] * 2] if shows_state else outputs

    return body


def outside_op(op, beside):
    beside.op.parent.add(op)


def converted(body, passes=TO_TFLITE, shape=(BATCH, STEPS, FEATURES), resets=False, first=()):
    """Three calls give what the loop gives. `first` has the first number of each one's input."""
    module = build(body, tensor(*shape))
    reference, entry = Interpreter(source := module.clone()), func.entries(source)[0]
    with observing(None):
        run_passes(module, passes)
    model = LiteRT(to_bytes(module))
    for call in range(3):
        x = random(BATCH, shape[1] or STEPS + call, FEATURES)
        if first:
            x.flat[0] = first[call]
        model.check({"in0": x}, {f"out{i}": y for i, y in enumerate(reference.call(entry, [x]))})
        for interpreter in model.interpreters if resets else ():
            interpreter.reset_all_variables()
    return model.ops


@pytest.mark.parametrize("cell", [lstm, lstm_by_gate, tf1_lstm, remembering_lstm, simple])
def test_a_stateful_layer_is_one_op(cell):
    assert converted(stateful(cell)) == [RNN if cell is simple else LSTM]


@pytest.mark.parametrize("shape", [(BATCH, None, FEATURES), (None, STEPS, FEATURES)])
def test_state_that_a_resize_would_clear_stays_in_variables(shape):
    assert "ASSIGN_VARIABLE" in converted(stateful(lstm), shape=shape)


@pytest.mark.parametrize("other", [tensor(1, element=STRING), tensor(0, 2)])
def test_state_outlasts_an_input_that_is_resized_in_every_call(other):
    layer = stateful(simple)
    module = build(lambda x, _: layer(x), tensor(BATCH, STEPS, FEATURES), other)
    with observing(None):
        run_passes(module, TO_TFLITE)
    assert "ASSIGN_VARIABLE" in LiteRT(to_bytes(module)).ops


@pytest.mark.parametrize("options", [{"start": ZEROS + 0.5}, {"shows_state": True}])
def test_state_that_a_fused_op_cannot_hold_stays_in_variables(options):
    assert {"WHILE", "ASSIGN_VARIABLE"} <= set(converted(stateful(lstm, **options)))


def test_a_stateless_layer_is_fused_only_on_request(caplog):
    assert "WHILE" in converted(stateless(lstm))
    assert not caplog.text
    assert converted(stateless(lstm), with_fused_rnn(TO_TFLITE), resets=True)[0] == LSTM
    assert "reset the interpreter's variable tensors" in caplog.text


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (stateless(lambda *xs: lstm(*xs, gate=tf.Tanh)), "only plain LSTM"),
        (stateless(lambda *xs: lstm(*xs, inner=tf.Relu)), "only plain LSTM"),
        (stateless(lambda x, h, c: lstm(x, c, c)), "only plain LSTM"),
        (stateless(lambda x, h, c: lstm(x, h, h)), "only plain LSTM"),
        (stateless(lstm, read_at=lambda turn: -turn + (STEPS - 1)), "only plain LSTM"),
        (stateless(linear_lstm), "without an activation"),
        (stateless(lstm, start=ZEROS + 1), "does not start as zeros"),
        (stateless(lstm, results=3), "the cell's last state"),
    ],
)
def test_a_loop_that_differs_stays_and_says_why(body, reason, caplog):
    assert "WHILE" in converted(body, with_fused_rnn(TO_TFLITE))
    assert reason in caplog.text


def test_a_dynamic_batch_cannot_be_fused(caplog):
    def body(x):
        zeros = tf.Fill(tf.Pack(tf.GatherV2(tf.Shape(x), 0, 0), UNITS), dense(np.float32(0)))
        return run_cell(simple, x, [outside(zeros)])[0]

    assert "WHILE" in converted(body, with_fused_rnn(TO_TFLITE), (None, STEPS, FEATURES))
    assert "--input-shape" in caplog.text


def on_counted_steps(layer):
    def body(x):
        count = tf.Cast(tf.GatherV2(tf.Reshape(x, [-1]), 0, 0), DstT=I32)
        return layer(outside(tf.GatherV2(x, tf.Range(0, count, 1), 1)))

    return body


def test_a_call_with_no_steps_gives_the_kept_state():
    layer = on_counted_steps(stateful(lstm, shows_last=True))
    assert "WHILE" in converted(layer, first=(3, 0, 2))


def test_a_fused_layer_with_no_steps_gives_zeros():
    layer = on_counted_steps(lambda x: stateless(lstm)(x)[1])
    assert LSTM in converted(layer, with_fused_rnn(TO_TFLITE), resets=True, first=(3, 0, 2))
