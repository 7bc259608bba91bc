"""Ops that read or write the diagonals of matrices."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import diagonal as k

_MAKING = "diagonal k rows columns padding"

Diag = declare("Diag", "diagonal", k.TENSOR_DIAG)
DiagPart = declare("DiagPart", "x", k.TENSOR_DIAG_PART)
MatrixDiag = declare("MatrixDiag", "diagonal", k.MATRIX_DIAG)
MatrixDiagV2 = declare("MatrixDiagV2", _MAKING, k.BAND_DIAG)
MatrixDiagV3 = declare("MatrixDiagV3", _MAKING, k.BAND_DIAG, align="RIGHT_LEFT")
MatrixDiagPart = declare("MatrixDiagPart", "x", k.MATRIX_DIAG_PART)
MatrixDiagPartV2 = declare("MatrixDiagPartV2", "x k padding", k.BAND_DIAG_PART)
MatrixDiagPartV3 = declare("MatrixDiagPartV3", "x k padding", k.BAND_DIAG_PART, align="RIGHT_LEFT")
MatrixSetDiag = declare("MatrixSetDiag", "x diagonal", k.MATRIX_SET_DIAG)
MatrixSetDiagV2 = declare("MatrixSetDiagV2", "x diagonal k", k.BAND_SET_DIAG)
MatrixSetDiagV3 = declare("MatrixSetDiagV3", "x diagonal k", k.BAND_SET_DIAG, align="RIGHT_LEFT")
