"""Ops that read or make the diagonals of matrices."""

from typing import Any

from tflower.dialects import tf
from tflower.formats.keras.building import like, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.ops.declaring import op
from tflower.formats.keras.ops.operands import integers
from tflower.formats.keras.ops.reduction import widened
from tflower.formats.keras.ops.shape import move_axes
from tflower.ir import Value


@op("linalg.diag_part")
def _diagonal_part(
    _: Call, x: Value, k: Any = 0, padding_value: float = 0, align: str = "RIGHT_LEFT"
) -> Value:
    return tf.MatrixDiagPartV3(x, integers(k), like(x, padding_value), align=align)


@op("linalg.diag")
def _diagonal_matrix(
    _: Call,
    x: Value,
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: float = 0,
    align: str = "RIGHT_LEFT",
) -> Value:
    counts = map(integers, (k, num_rows, num_cols))
    return tf.MatrixDiagV3(x, *counts, like(x, padding_value), align=align)


@op("Diagonal")
def _diagonal(call: Call, x: Value, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Value:
    return _diagonal_part(call, move_axes(call, x, [axis1, axis2], [-2, -1]), offset)


@op("Diag")
def _diag(call: Call, x: Value, k: int = 0) -> Value:
    return (_diagonal_matrix if rank_of(x) == 1 else _diagonal_part)(call, x, k)


@op("Trace")
def _trace(call: Call, x: Value, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Value:
    return tf.Sum(_diagonal(call, widened(call, x), offset, axis1, axis2), -1)


op("linalg.trace")(lambda call, x: tf.Sum(_diagonal_part(call, x), -1))
