import numpy as np

from tests.recorded.recording import Fed, floats, ints, op


def record():
    op("TopKV2", floats(None, 6), 3)
    op("TopKV2", Fed([1, -0.0, -np.inf, 0, 1, np.inf, -0.0]), 7)
    op("TopKV2", ints(2, None, low=0, high=3), np.int64(3), index_type=np.int64)
    op("TopKV2", ints(5, low=0, dtype=np.uint16), Fed(2, np.int16), index_type=np.int16)
