import numpy as np

from tests.recorded.recording import floats, ints, op


def record():
    op("SoftmaxCrossEntropyWithLogits", floats(None, 3), floats(1, 3, low=0, high=1))
    labels = ints(None, low=0, high=3, dtype=np.int64)
    op("SparseSoftmaxCrossEntropyWithLogits", floats(None, 3), labels)
