import numpy as np
import tensorflow as tf

from tests.recorded.recording import bools, case, floats, ints, op


def record():
    for name in "Sum Mean Max Min Prod".split():
        op(name, floats(None, 0, 3), [1])
        op(name, ints(0, 2), [0], keep_dims=True)
    op("All", bools(2, 0), [0, 1])
    op("Any", bools(2, 0), [-1])
    op("MatMul", floats(None, 0), floats(0, 3))
    op("Pad", floats(None, 0), [[0, 1], [2, 1]])
    case("ConcatV2", lambda x, y: tf.concat([x, y], 1), floats(None, 0), floats(None, 2))
    case("Softmax", lambda x: tf.shape(tf.concat([tf.nn.softmax(x)] * 2, 0)), floats(None, 0))
    case("GatherV2", lambda x: tf.reduce_sum(tf.gather(x, np.int32([])), 0), floats(3, None))
    op("GatherNd", floats(None, 3), np.zeros((2, 0), np.int32))
    case(
        "Slice",
        lambda x: tf.shape(tf.concat([x[:, 2:], x[:, 3:]], 0)),
        ints(None, 2, low=0, dtype=np.uint8),
    )
