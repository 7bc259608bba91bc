import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, ints


def pad_to_a_multiple(x):
    length = tf.shape(x)[0]
    return tf.pad(x, [[0, -length % 3], [0, 0]])


def divide(a, b):
    rounded = [tf.cast(f(a / b), tf.int32) for f in (tf.math.ceil, tf.floor, tf.identity)]
    return [*rounded, tf.cast(a / 4, tf.float32)]


def divide_sizes(x):
    length, width = tf.shape(x)[0], tf.shape(x, tf.int64)[1]
    whole = [tf.math.ceil(length / 3), tf.floor(-length / 3), width / 2, tf.math.ceil(width / 2)]
    return [tf.cast(quotient, dtype) for quotient in whole for dtype in (tf.int64, tf.float32)]


def record():
    x = floats(None, None)
    case("multiple", pad_to_a_multiple, x)
    case(
        "quotient",
        divide,
        Fed([7, -7, 7, -8, 2**31 - 1], np.int32),
        Fed([2, 2, -2, 4, 2**30], np.int32),
    )
    case("quotient", divide_sizes, x)
    case("offset_range", lambda start: tf.range(start, start + 4), ints())
    case("meshgrid", lambda x: tf.meshgrid(x[0], x[:, 0]), x)
    case("frame", lambda x: tf.signal.frame(x, 3, 2), x)
