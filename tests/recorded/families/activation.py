import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, op


def record():
    for name in "Elu Relu Relu6 Selu Sigmoid Softplus Softsign Tanh Softmax LogSoftmax".split():
        op(name, floats(None, 6, low=-8, high=8))
    op("Softplus", Fed([-30, -25, -20]))
    op("Softplus", Fed([100, 1e4]))
    op("LeakyRelu", floats(8), alpha=1.5)
    case("gelu", tf.nn.gelu, floats(8))
    case("gelu", lambda x: tf.nn.gelu(x, approximate=True), floats(8))
    case("gelu", lambda x: 0.5 * x * (1 + tf.math.erf(x / 2**0.5)), floats(8))
    case("gelu", lambda x: 0.5 * x * tf.math.erfc(-x * 0.5**0.5), floats(8))
    case("hard_swish", lambda x: x * tf.nn.relu6(x + 3) / 6, floats(8))
