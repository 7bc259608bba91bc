import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, ints, op


def record():
    op(
        "DynamicPartition",
        floats(3, 2, None),
        Fed([[0, 1], [1, 1], [0, 1]], np.int32),
        num_partitions=2,
    )
    op("DynamicPartition", ints(4, None), [1, 0, 2, 1], num_partitions=3)
    case(
        "DynamicStitch",
        lambda a, b: tf.dynamic_stitch([[[0, 3], [2, 4]], 1], [a, b]),
        floats(2, 2, None),
        floats(None),
    )
    case(
        "DynamicStitch",
        lambda at, a: tf.dynamic_stitch([at, [3]], [a, [7]]),
        Fed([3, 0], np.int32),
        ints(2),
    )
    case(
        "ParallelDynamicStitch",
        lambda a, b: tf.raw_ops.ParallelDynamicStitch(indices=[[2], [1, 0]], data=[a, b]),
        floats(1),
        floats(2),
    )
