import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, bools, case, floats, ints, op, raw


def record():
    op("Where", bools(None, 3))
    op("Where", Fed([0, np.nan, -0.0, 0.5]))
    op("Where", Fed([[0, 256], [-1, 0]], np.int16))
    op("Where", [False, True, True])
    few = ints(None, low=0, high=4)
    op("Unique", few, out_idx=np.int64)
    op("UniqueV2", Fed([2, -0.0, 2, 0]), [0])
    op("UniqueWithCounts", bools(5))
    op("UniqueWithCountsV2", few, np.zeros(0, np.int32))
    op("UniqueWithCounts", [3, 1, 3])
    with_nan = Fed([np.nan, -np.inf, 1, np.nan, 0, -np.inf, 1])
    op("UniqueWithCounts", with_nan)
    case("Unique", lambda x: tf.unique(x).idx, with_nan)
    case("Unique", lambda x: tf.unique(x).idx, few)
    op("ListDiff", ints(None, low=0, high=9), [1, 3, 3, 4])
    op("ListDiff", [0, 1, 2], [1], out_idx=np.int64)
    op("Bucketize", Fed([[np.nan, 1], [-np.inf, 1.5]]), boundaries=[1.0, 1.0, 2.0])
    op("Bucketize", ints(None, dtype=np.int64), boundaries=np.arange(-9, 9, 0.4).tolist())
    for name in ("LowerBound", "UpperBound"):
        op(name, np.float32([[1, 2, 2, np.inf]]), Fed([[np.nan, 2, np.inf, -1]]), out_type=np.int64)
        case(name, lambda x, v, name=name: raw(name)(tf.sort(x), v), ints(2, None), ints(2, 9))
    case("argsort", lambda x: tf.argsort(x, 0, stable=True), floats(None, 2))
    case("boolean_mask", lambda x: tf.boolean_mask(x, x[:, 0] > -3), floats(None, 2))
