import tensorflow as tf

from tests.recorded.recording import case, floats, ints, op, raw


def record():
    x = floats(3)
    for name in "Identity Snapshot StopGradient PreventGradient".split():
        op(name, x)
    op("CheckNumerics", x, message="finite")
    op("EnsureShape", x, shape=[3])
    op("PlaceholderWithDefault", x, shape=[3])
    case("IdentityN", lambda *values: tf.identity_n(values), x, ints(2))
    case("dropout", lambda x: x * tf.floor(1 + tf.random.uniform([3], seed=1)), x)

    def asserted(x):
        with tf.control_dependencies([raw("Assert")(tf.reduce_max(x) < 9, [x])]):
            return x * 2

    case("Assert", asserted, x)
