import numpy as np
import tensorflow as tf

from tests.recorded.recording import Drawn, Fed, case


def move(x):
    return [
        *tf.unstack(tf.concat([x, x[::-1]], 0), axis=1),
        tf.pad(tf.transpose(x), [[1, 0], [0, 1]]),
        tf.gather(tf.reverse(x, [1]), [2, 0], axis=1),
    ]


def order(x):
    return [tf.reduce_max(x, 1), tf.reduce_min(x, 0), tf.argmax(x, 1), tf.argmin(x, 1)]


def add_up(x):
    return [tf.reduce_sum(x, 1), tf.reduce_prod(x, 1), tf.cumsum(x, 1)]


def extremes(dtype):
    limits = np.iinfo(dtype)
    return Fed([[limits.max, 3, limits.max - 1], [limits.min, limits.max // 2 + 1, 5]], dtype)


def record():
    for dtype in (np.uint16, np.uint64, np.float16, np.float64, np.complex64, np.complex128):
        case("move", move, Drawn((2, 3), dtype, 0, 99))
    for dtype in (np.int16, np.uint32, np.int64, np.uint64):
        case("order", order, extremes(dtype))
    case("order", order, Drawn((None, 3), np.float64, -9, 9))
    case("order", order, Fed([[1, 1 + 1e-15, -np.inf], [-1e300, -1e-300, -2]], np.float64))
    case("no_rows", lambda x: tf.reduce_max(x[5:], 0), Drawn((None, 2), np.int8, -9, 9))
    for dtype in (np.int8, np.uint32, np.uint64):
        case("add_up", add_up, extremes(dtype))
