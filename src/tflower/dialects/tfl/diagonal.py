"""Ops that write the diagonals of matrices."""

from tflower.dialects.tfl.data_op import DataOp, takes_numbers
from tflower.dialects.tfl.schemes import MOVES
from tflower.kernels import diagonal as k

# The kernels copy any other type as if it were f32.
_MATRIX_TYPES = "f32 i8 i16 i32 i64 ui8 ui32"

matrix_diag = DataOp(
    "matrix_diag",
    "diagonal",
    k.MATRIX_DIAG,
    _MATRIX_TYPES,
    like_result="diagonal",
    checks=[takes_numbers],
    loose=True,
    quantized=MOVES._replace(widths=(16,)),
)
matrix_set_diag = DataOp(
    "matrix_set_diag",
    "x diagonal",
    k.MATRIX_SET_DIAG,
    _MATRIX_TYPES,
    like_result="x diagonal",
    loose=True,
    quantized=MOVES,
)
