import tensorflow as tf
import tf_keras as keras

from tests.recorded.recording import case, floats, ints, weights


def looped(step, x, states, **options):
    last, outputs, _ = keras.backend.rnn(step, x, states, **options)
    return last, outputs


def lstm(x, **options):
    kernel, recurrent, bias = (weights(*s, low=-1, high=1) for s in ((2, 12), (3, 12), (12,)))

    def step(row, states):
        total = tf.nn.bias_add(row @ kernel + states[0] @ recurrent, bias)
        input_gate, forget_gate, candidate, output_gate = tf.split(total, 4, 1)
        cell = tf.sigmoid(forget_gate) * states[1] + tf.sigmoid(input_gate) * tf.tanh(candidate)
        output = tf.sigmoid(output_gate) * tf.tanh(cell)
        return output, [output, cell]

    return looped(step, x, [tf.zeros([tf.shape(x)[0], 3])] * 2, **options)


def from_state(x, state):
    def step(row, states):
        output = tf.tanh(row + states[0] @ weights(2, 2, low=-1, high=1))
        return output, [output]

    return looped(step, x, [state])


def record():
    case("lstm", lstm, floats(2, 4, 2))
    case("lstm", lambda x: lstm(x, go_backwards=True), floats(None, None, 2))
    case("masked", lambda x, ids: lstm(x, mask=ids > 0), floats(None, 4, 2), ints(None, 4))
    case("from_state", from_state, floats(None, 3, 2), floats(None, 2))
