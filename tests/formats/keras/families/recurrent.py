import numpy as np

from tests.formats.keras.cases import case, flags, floats

_STATE = "variable"


def _flat(*results):
    return [y for x in results for y in (_flat(*x) if isinstance(x, list | tuple) else [x])]


@case(floats(None, None, 3))
def layers(k, x):
    return _flat(
        k.layers.SimpleRNN(2, "relu", return_sequences=True, go_backwards=True)(x),
        k.layers.LSTM(2, return_sequences=True, return_state=True)(x),
        k.layers.LSTM(2, "softsign", "hard_sigmoid", use_bias=False, dropout=0.5)(x),
        k.layers.GRU(2, return_state=True)(x),
        k.layers.GRU(2, "elu", "hard_sigmoid", reset_after=False)(x),
    )


@case(floats(None, 3, 2), flags(None, 3), floats(None, 2))
def unrolled(k, x, mask, h):
    return _flat(
        k.layers.LSTM(2, unroll=True, go_backwards=True, return_state=True)(x),
        k.layers.GRU(2, unroll=True, return_sequences=True, use_bias=False)(
            x, initial_state=h, mask=mask
        ),
    )


@case(floats(None, 5, 2), flags(None, 5), floats(None, 2), floats(None, 2))
def masked(k, x, mask, h, c):
    zeroed = {"zero_output_for_mask": True, "go_backwards": True}
    return _flat(
        k.layers.LSTM(2, return_sequences=True, return_state=True)(
            x, initial_state=[h, c], mask=mask
        ),
        k.layers.GRU(2, return_sequences=True, go_backwards=True)(x, mask=mask),
        k.layers.SimpleRNN(2, return_sequences=True, **zeroed)(x, initial_state=h, mask=mask),
        k.layers.SimpleRNN(2, **zeroed)(x, mask=mask),
    )


@case(floats(4, 3, 2), flags(4, 3), generations=[2])
def time_major(k, x, mask):
    inner = k.layers.SimpleRNN(2, time_major=True, return_sequences=True)
    return _flat(
        k.layers.GRU(2, time_major=True, return_state=True, go_backwards=True)(x),
        k.layers.Bidirectional(inner)(x, mask=mask),
    )


@case(floats(None, 4, 3), flags(None, 4), floats(None, 2))
def cells(k, x, mask, h):
    stack = [k.layers.LSTMCell(3), k.layers.GRUCell(2), k.layers.SimpleRNNCell(2)]
    return _flat(
        k.layers.RNN(stack, return_sequences=True, return_state=True)(x, mask=mask),
        k.layers.RNN(k.layers.GRUCell(2, reset_after=False))(x, initial_state=h),
    )


@case(floats(None, 3), floats(None, 2), floats(None, 2))
def cells_as_layers(k, x, h, c):
    return _flat(
        k.layers.LSTMCell(2)(x, [h, c]),
        k.layers.GRUCell(2)(x, [h]),
        k.layers.SimpleRNNCell(2)(x, [c]),
    )


@case(floats(None, 4, 3), generations=[2])
def peepholes(k, x):
    """tf-keras has dropped this cell, but TensorFlow still has the code of its gates."""
    from tensorflow.python.keras.layers.recurrent import PeepholeLSTMCell as Original

    class PeepholeLSTMCell(k.layers.LSTMCell):
        __module__ = "keras.layers"
        _compute_carry_and_output_fused = Original._compute_carry_and_output_fused

        def build(self, shape):
            super().build(shape)
            for gate in ("input", "forget", "output"):
                name = f"{gate}_gate_peephole_weights"
                setattr(self, name, self.add_weight(name, [self.units]))

    return k.layers.RNN(PeepholeLSTMCell(2), return_sequences=True)(x)


@case(floats(None, None, 2), flags(None, None), floats(None, 2), floats(None, 2))
def bidirectional(k, x, mask, h, c):
    both, simple = k.layers.Bidirectional, k.layers.SimpleRNN
    backward = k.layers.GRU(3, return_sequences=True, go_backwards=True)
    return _flat(
        both(simple(2, return_sequences=True), backward_layer=backward)(x, mask=mask),
        both(k.layers.LSTM(2, return_state=True), "sum")(x, initial_state=[h, c, c + h, h * c]),
        both(k.layers.RNN(k.layers.SimpleRNNCell(2)), "ave")(x, mask=mask),
    )


@case(floats(2, 3, 2))
def bidirectional_merges(k, x):
    options = {"return_sequences": True, "return_state": True, "unroll": True}
    return _flat(
        *(k.layers.Bidirectional(k.layers.SimpleRNN(2, **options), m)(x) for m in ("mul", None))
    )


@case(floats(2, 3, 2), StableHLO=_STATE)
def stateful(k, x):
    y = k.layers.LSTM(3, stateful=True, return_sequences=True)(x)
    return k.layers.Bidirectional(k.layers.SimpleRNN(2, stateful=True))(y)


@case(floats(1, 3, 2))
def fusible(k, x):
    y = k.layers.Bidirectional(k.layers.LSTM(2, return_sequences=True))(x)
    y = k.layers.SimpleRNN(3, return_sequences=True, use_bias=False)(y)
    return k.layers.RNN(k.layers.LSTMCell(2), name="last")(y)


@case(floats(2, 3, 2), floats(2, 3, 2), flags(2, 3), floats(2, 2), StableHLO=_STATE)
def stateful_as_loops(k, x, y, mask, h):
    shared = k.layers.GRU(2, stateful=True)
    return _flat(
        shared(x),
        shared(y),
        k.layers.SimpleRNN(2, stateful=True)(x, initial_state=h),
        k.layers.LSTM(2, stateful=True, return_sequences=True, return_state=True)(x, mask=mask),
    )


@case(floats(None, None, 5, 2), floats(None, 3, 5, 4, 2), flags(None, 3), floats(None, 3, 2, 2))
def convolutional(k, line, image, mask, h):
    options = {"return_sequences": True, "return_state": True}
    return _flat(
        k.layers.ConvLSTM1D(2, 2, dilation_rate=2, go_backwards=True, use_bias=False)(line),
        k.layers.ConvLSTM2D(2, (3, 2), 2, "same", zero_output_for_mask=True, **options)(
            image, initial_state=[h, h * h], mask=mask
        ),
    )


@case(floats(None, 2, 3, 3, 2, 2))
def convolutional_3d(k, x):
    return k.layers.ConvLSTM3D(1, (2, 1, 2), return_sequences=True)(x)


@case(floats(None, 3, 2, 5, 4), floats(None, 3, 4, 3))
def convolutional_channels_first(k, x, h):
    options = {"data_format": "channels_first", "return_sequences": True, "return_state": True}
    return _flat(
        k.layers.ConvLSTM2D(3, 2, activation="softmax", **options)(x, initial_state=[h, -h])
    )


@case(floats(None, 2, None, None, 1), generations=[2])
def convolutional_of_any_size(k, x):
    return k.layers.ConvLSTM2D(2, 2)(x)


@case(floats(None, 4, 3), generations=[2], suffixes=[".h5"])
def cudnn(k, x):
    """These need a GPU, so each runs as the plain layer with the weights that Keras converts."""
    import tensorflow as tf
    from tf_keras.src.layers.rnn import cudnn_gru, cudnn_lstm
    from tf_keras.src.saving.legacy.hdf5_format import _convert_rnn_weights

    def on_cpu(layer, plain):
        def process(inputs, states):
            def compute(inputs, *states):
                plain.set_weights(_convert_rnn_weights(plain, layer.get_weights()))
                return plain(inputs, initial_state=list(states))

            y, *last = tf.py_function(compute, [inputs, *states], [tf.float32] * (1 + len(states)))
            y = tf.ensure_shape(y, [None, 4, 2])
            return y, [tf.ensure_shape(state, [None, 2]) for state in last]

        plain(np.zeros((1, 4, 3), np.float32))
        layer._process_batch = process
        return layer(x)

    options = {"return_sequences": True, "return_state": True}
    return _flat(
        on_cpu(cudnn_lstm.CuDNNLSTM(2, **options), k.layers.LSTM(2, **options)),
        on_cpu(cudnn_gru.CuDNNGRU(2, go_backwards=True, **options), k.layers.GRU(2, **options)),
    )


@case(floats(None, 3, 2), refused=r"\(GRU\): it is called with training=True")
def dropout_that_stays_on(k, x):
    return k.layers.GRU(2, recurrent_dropout=0.5)(x, training=True)


@case(floats(None, 4, 3), flags(None, 4), refused="Leaky")
def own_cell(k, x, mask):
    """Its output is none of its states. `test_recurrent.py` describes it in a plugin."""

    class Leaky(k.layers.Layer):
        state_size, output_size = [2], 4

        def build(self, shape):
            self.kernel = self.add_weight(name="kernel", shape=(shape[-1], 2))

        def call(self, inputs, states):
            state = states[0] * 0.5 + inputs @ self.kernel
            return k.layers.concatenate([state, states[0]]), [state]

    stack = [Leaky(), k.layers.SimpleRNNCell(2)]
    return [k.layers.RNN(Leaky(), return_sequences=True)(x, mask=mask), k.layers.RNN(stack)(x)]


@case(floats(None, 4, 2), floats(None, 2), generations=[2], refused="Biased")
def constants(k, x, gain):
    class Biased(k.layers.Layer):
        state_size = 2

        def call(self, inputs, states, constants):
            state = k.activations.tanh(inputs + states[0] * constants[0])
            return state, [state]

    both = k.layers.Bidirectional(k.layers.RNN(Biased(), name="inner"))
    return [k.layers.RNN(Biased())(x, initial_state=-gain, constants=gain), both(x, constants=gain)]
