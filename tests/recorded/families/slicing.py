import numpy as np
from tensorflow.compiler.tf2xla.python import xla

from tests.recorded.recording import Fed, case, floats, ints, op, weights


def record():
    x = floats(None, 3, 4)
    for index in (
        np.s_[1:, -1],
        np.s_[::-1, None, ..., 1:100:2],
        np.s_[-100:2, 5:0:-2],
        np.s_[..., None, 0],
        np.s_[-1, -2, -3],
    ):
        case("StridedSlice", lambda x, index=index: x[index], x)
    op("StridedSlice", x, Fed([1, -1], np.int64), np.int64([2**62, -(2**62)]), np.int64([1, -1]))
    op("Slice", x, [1, 0, 2], [-1, 2, 1])
    op("Gather", x, ints(2, low=0, high=4))
    op("GatherV2", weights(2, 5), ints(None, 2, low=0, high=5, dtype=np.int64), -1)
    op("GatherV2", floats(2, 3, 4), ints(2, 2, low=0, high=4), 2, batch_dims=1)
    op("GatherNd", x, ints(2, 2, 2, low=0, high=3))
    op("MatrixBandPart", floats(2, None, 4), 1, -1)
    case(
        "XlaDynamicSlice",
        lambda x, starts: xla.dynamic_slice(x, starts, [2, 2, 1]),
        x,
        Fed([-1, 2, 1], np.int32),
        twin=lambda x, _: x[:2, 1:, 1:2],
    )
