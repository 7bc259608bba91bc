import numpy as np

from tests.recorded.recording import Fed, bools, floats, ints, op


def record():
    op("Diag", floats(None, 2))
    op("DiagPart", ints(None, 2, None, 2))
    op("MatrixDiag", floats(2, None))
    op("MatrixDiagPart", floats(2, None, 5))
    op("MatrixSetDiag", ints(None, 3, 2), ints(None, 2))
    op("MatrixDiagV2", floats(3, 3), [-1, 1], -1, -1, 9.0)
    op("MatrixDiagPartV2", floats(3, 4), [-1, 2], 9.0)
    op("MatrixSetDiagV2", floats(3, 4), floats(2, 3), [1, 2])
    for align in ("RIGHT_LEFT", "LEFT_RIGHT", "RIGHT_RIGHT"):
        op("MatrixDiagPartV3", floats(2, 4, 3), [-2, 1], floats(), align=align)
        op("MatrixSetDiagV3", floats(2, 4, 3), floats(2, 4, 3), [-2, 1], align=align)
    op("MatrixDiagV3", floats(2, 2, None), [-2, -1], -1, -1, 7.0)
    op("MatrixDiagV3", ints(2), 1, -1, 4, ints())
    op("MatrixDiagV3", bools(2, 3), Fed(-1, np.int32), -1, -1, True)
    op("MatrixDiagPartV3", floats(None, 5), -2, 0.0)
    op("MatrixSetDiagV3", floats(3, 3), floats(2), Fed(-1, np.int32))
