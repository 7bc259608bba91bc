import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, op, raw


def longs(values):
    return Fed(values, np.int64)


def record():
    seed = Fed([-3, 12], np.int32)
    key, counter = np.array([2**63 + 5], np.uint64), np.array([2**64 - 2, 9], np.uint64)
    # Where the seed is a constant, the kernel alone gives the values.
    for name in ("StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"):
        case(
            name,
            lambda *types, f=name: [raw(f, dtype=t)([5], [1, 2]) for t in types],
            tf.float16,
            tf.float64,
        )
        op(f"{name}V2", [3, 3], key, Fed(counter, np.uint64), 1)
    op("StatelessRandomUniformFullInt", [3], longs([2**40, -1]), dtype=tf.int64)
    op("StatelessRandomUniformFullIntV2", [5], key, counter, 3, dtype=tf.uint32)
    op("StatelessRandomUniformInt", [2, 3], [1, 2], Fed(-(2**31), np.int32), 2**31 - 1)
    for low, high in ((-5, 12), (-7, 2**63 - 9), (-(2**62), 2**63 - 1)):
        op("StatelessRandomUniformIntV2", [9], key, counter, 1, longs(low), longs(high))
    op("StatelessRandomGetKeyCounter", seed)
    op("StatelessRandomGetKeyCounterAlg", [4, 5])
    op("StatelessRandomGetAlg")
    case("dropout", lambda x: tf.nn.experimental.stateless_dropout(x, 0.5, [1, 2]), floats(None, 3))
