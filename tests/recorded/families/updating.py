import numpy as np

from tests.recorded.recording import Fed, bools, floats, ints, op


def record():
    for name in ("InplaceAdd", "InplaceSub", "InplaceUpdate"):
        op(name, floats(None, 2), Fed([1, -1, 1, 9], np.int32), floats(4, 2))
    name, x = "TensorStridedSliceUpdate", floats(None, 5)
    op(
        name,
        x,
        Fed([0, -2], np.int32),
        [0, 0],
        [1, 1],
        floats(None),
        ellipsis_mask=1,
        shrink_axis_mask=2,
    )
    op(name, x, [1, 0, -1], [3, 0, 0], [1, 1, -2], floats(2, 1, 2), new_axis_mask=2)
    op(name, x, [1], [0], [1], floats(5), end_mask=1)
    op(name, floats(9, 2), Fed([1], np.int64), Fed([2**40], np.int64), np.int64([3]), floats(3, 2))
    op(name, ints(None), [0], [0], [-1], ints(None), begin_mask=1, end_mask=1)
    op(name, bools(3, 4), [1, -3], [9, 3], [1, 1], bools())
    op(name, floats(3), [2], [1], [1], floats(0))
