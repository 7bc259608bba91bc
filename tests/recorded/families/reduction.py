import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, bools, case, floats, ints, op, raw


def record():
    for name in "Sum Mean Max Min Prod".split():
        op(name, floats(None, 2, 3), [-1, 0], keep_dims=True)
        op(name, ints(2, 3, 4), np.int64(1))
    for name in ("All", "Any"):
        op(name, bools(6, 2), [1])
    op("ArgMax", ints(4, 5, low=0, high=3), -1)
    for name in ("ArgMax", "ArgMin"):
        case("nan_position", raw(name), Fed([[1, np.nan, 3, 0], [2, 4, 1, np.nan]]), 1)
    op("ArgMin", floats(4, None), 0, output_type=tf.int32)
    for flags in ({}, {"exclusive": True}, {"exclusive": True, "reverse": True}):
        op("Cumsum", floats(3, 4), -2, **flags)
        op("Cumprod", floats(3, 4), -2, **flags)
        op("Cumprod", floats(2, None), 1, **flags)
    op("Cumprod", Fed([1e-30, 1e30, 1e30, -1e-30, 0, 1e30, 1e30]), 0)
    op("Cumprod", ints(2, 3), Fed(-1, np.int32), reverse=True)
    op("CumulativeLogsumexp", floats(None, 2, low=-200, high=200), 0, reverse=True)
    op("CumulativeLogsumexp", Fed([-np.inf, -np.inf, 100, 100]), 0)
    op("EuclideanNorm", floats(None, 3), [-1], keep_dims=True)
    op("L2Loss", floats(None, 3))
