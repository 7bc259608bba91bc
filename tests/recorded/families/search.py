import numpy as np

from tests.recorded.recording import Fed, bools, op


def record():
    op("Where", bools(None, 3))
    op("Where", Fed([0, np.nan, -0.0, 0.5]))
    op("Where", Fed([[0, 256], [-1, 0]], np.int16))
    op("Where", [False, True, True])
