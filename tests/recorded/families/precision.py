import numpy as np
import tensorflow as tf

from tests.recorded.families.bitwise import each
from tests.recorded.recording import Fed, case, floats, ints, weights


def mixed_precision(images):
    def half(x):
        return tf.cast(x, tf.float16)

    features = tf.nn.conv2d(half(images), half(weights(2, 2, 2, 3)), 1, "SAME")
    pooled = tf.nn.max_pool2d(tf.nn.relu(features), 2, 2, "VALID")
    return tf.nn.softmax(tf.reduce_mean(pooled, [1, 2]) @ half(weights(3, 4) / 64))


def rounded_at_each_step(x):
    narrow = tf.cast(x, tf.bfloat16)
    return tf.cast(narrow + 256 - 256, tf.float32)


def quotients(x, y):
    whole = [x / y, tf.floor(x / y), tf.math.ceil(x / 4)]
    return [tf.cast(x / y, tf.float32), *(tf.cast(q, tf.int32) for q in whole)]


def record():
    case("Half", mixed_precision, floats(None, 4, 4, 2))
    case("Half", rounded_at_each_step, floats(9))
    doubles = np.array([0, -0.0, 1, 1 + 1e-15, -2.5, -1e300, 2**52 + 1, np.inf])
    case("Double", each("Abs", "Neg", "Floor", "Ceil", "Relu"), Fed(doubles, np.float64))
    pair = Fed(doubles[:, None], np.float64), Fed([*doubles, np.nan], np.float64)
    case("Double", each("Less", "GreaterEqual", "NotEqual", "Maximum", "Minimum"), *pair)
    case("Double", quotients, ints(None, 1), Fed([-3, 2, 7], np.int32))
