import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, ints, op, raw


def record():
    op("Bincount", ints(None, 2, low=0, high=6), 4, np.zeros(0, np.int64))
    op("Bincount", ints(None, low=0, high=6), 5, floats(None))
    op("DenseBincount", ints(2, 5, low=0, high=5), 3, floats(2, 5))
    op("DenseBincount", ints(None, 5, low=0, high=5), 3, floats(None, 5), binary_output=True)
    op("DenseBincount", Fed([2**32 + 1, 2], np.int64), Fed(3, np.int64), np.zeros(0, np.int32))
    case("bincount", tf.math.bincount, Fed([1, 4, 1], np.int32))
    case("bincount", lambda x: tf.math.bincount(x, None, 4, 4), ints(None, low=0, high=6))

    def without_weights(bins, weights):
        return raw("Bincount")(bins, 3, weights[100:])

    case("Bincount", without_weights, ints(5, low=0, high=3), floats(None))
