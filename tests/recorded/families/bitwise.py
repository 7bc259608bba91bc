import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, ints, op, raw


def edges(dtype):
    """Each end of the type, with its neighbours, and numbers that set scattered bits."""
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    numbers = {least, least + 1, least // 3, 0, 1, 5, most // 5, most // 2 + 1, most}
    return np.array(sorted(numbers | ({-1} if least else set())), dtype)


def each(*names):
    return lambda *operands: [raw(name)(*operands) for name in names]


def record():
    for dtype in (np.int8, np.uint32, np.int64, np.uint64):
        x = Fed(edges(dtype)[:, None], dtype)
        case("Bitwise", each("BitwiseAnd", "BitwiseOr", "BitwiseXor"), x, Fed(edges(dtype), dtype))
        amounts = np.array([-3, 0, 1, 7, 8, 15, 31, 32, 33, 63, 64]).astype(dtype)
        case("Shift", each("LeftShift", "RightShift"), x, Fed(amounts, dtype))
    for dtype in (np.int8, np.int64):
        case("Bitwise.unary", each("Invert", "PopulationCount"), Fed(edges(dtype), dtype))
        case("Masks", lambda x: [x & 15, x & -16, x & 10], Fed(edges(dtype), dtype))
    op("Bitcast", floats(None, 3), type=tf.int32)
    op("Bitcast", ints(None, 2), type=tf.uint8)
    op("Bitcast", ints(None, 4, dtype=np.int16), type=tf.int64)
    op("Bitcast", floats(None, 2), type=tf.complex64)
    op("Bitcast", Fed([1 + 2j, -3j], np.complex64), type=tf.int16)
