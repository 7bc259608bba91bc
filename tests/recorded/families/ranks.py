import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, ints, op


def record():
    x = floats(2, 1, 2, None, 2, 3)
    op("Slice", x, [1, 0, 1, 1, 0, 1], [1, -1, 1, 2, 1, -1])
    op("Slice", x, Fed([1, 0, 1, 1, 0, 1], np.int32), [1, 1, 1, 2, 1, 1])
    op("Pad", x, [[1, 0], [0, 0], [0, 1], [0, 0], [0, 0], [1, 1]])
    op("PadV2", x, [[0, 1]] * 6, 7.0)
    case("StridedSlice", lambda x: [x[::-1, :, 1, None, 1:, -1, ::2], x[..., 0]], x)

    x = floats(2, 2, 1, None, 2, 2, 2)
    case("ConcatV2", lambda x: [tf.concat([x, -x], axis) for axis in (0, 3, -1)], x)
    op("Split", 4, x, num_split=2)
    op("Mean", ints(2, 2, 2, None, 2, 2, 2), [1, 3, 5])
    op("Max", x, [0, 1, 4], keep_dims=True)

    x = floats(2, 2, 1, 2, None, 1, 2, 1, 2)
    op("Transpose", x, [6, 7, 8, 3, 4, 5, 0, 1, 2])
    op("Transpose", x, [8, 6, 4, 2, 0, 7, 5, 3, 1])
    op("BroadcastTo", floats(1, 1, 1, 2, 1, 1), np.int64([2, 2, 2, 2, 2, 1, 2, 1, 3]))
    case("Cumsum", lambda x: tf.cumsum(x, 4), x)
