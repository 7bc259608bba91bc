"""Ops that write elements to given positions."""

from tflower.dialects.tfl.data_op import WHOLE_BYTES, DataOp, takes_numbers
from tflower.dialects.tfl.dialect import omitted_if
from tflower.ir import Operation, Semantics
from tflower.ir.types import I64
from tflower.kernels import scatter as k

# The kernels copy any other type as if it were f32.
_MATRIX_TYPES = "f32 i8 i16 i32 i64 ui8 ui32"
_MOST_SPARSE_AXES = 4


def _sparse_to_dense_rejects(op: Operation) -> str | None:
    positions = op.operands[0].shape or ()
    too_many = len(positions) == 2 and isinstance(n := positions[1], int) and n > _MOST_SPARSE_AXES
    return f"does not give a rank above {_MOST_SPARSE_AXES}" if too_many else None


def _unsorted_segments(name: str, semantics: Semantics) -> DataOp:
    return DataOp(
        f"unsorted_segment_{name}",
        "x segment_ids num_segments",
        semantics,
        "",
        also="f32 i32",
        like_result="x",
        checks=[takes_numbers],
        loose=True,
        i32="segment_ids num_segments",
    )


dynamic_update_slice = DataOp(
    "dynamic_update_slice",
    "x update starts",
    k.DYNAMIC_UPDATE_SLICE,
    "",
    also=f"{WHOLE_BYTES} f16:3 i16:4 i4:5 bf16:6",
    like_result="x update",
    i32_or_i64="starts",
    version=lambda op: 2 if op.operands[2].element is I64 else 1,
)
matrix_diag = DataOp(
    "matrix_diag",
    "diagonal",
    k.MATRIX_DIAG,
    "",
    also=_MATRIX_TYPES,
    like_result="diagonal",
    checks=[takes_numbers],
    loose=True,
)
matrix_set_diag = DataOp(
    "matrix_set_diag",
    "x diagonal",
    k.MATRIX_SET_DIAG,
    "",
    also=_MATRIX_TYPES,
    like_result="x diagonal",
    loose=True,
)
scatter_nd = DataOp(
    "scatter_nd",
    "positions updates shape",
    k.SCATTER_ND,
    "",
    also="i1 f32 i8 i32 i64 ui8",
    data="updates",
    like_result="updates",
    checks=[takes_numbers],
    i32="positions shape",
)
segment_sum = DataOp(
    "segment_sum",
    "x segment_ids",
    k.SEGMENT_SUM,
    "",
    also="f32 i32",
    like_result="x",
    checks=[takes_numbers],
    loose=True,
    i32="segment_ids",
)
sparse_to_dense = DataOp(
    "sparse_to_dense",
    "positions shape values default",
    k.SPARSE_TO_DENSE,
    "",
    also="f32 i32 i64:2 i8:3 ui8:3",
    attributes={"validate_indices": omitted_if(False)},
    options="SparseToDense",
    data="values",
    like_result="values default",
    loose=True,
    i32_or_i64="positions shape",
    rejects=_sparse_to_dense_rejects,
)
unsorted_segment_max = _unsorted_segments("max", k.UNSORTED_SEGMENT_MAX)
unsorted_segment_min = _unsorted_segments("min", k.UNSORTED_SEGMENT_MIN)
unsorted_segment_prod = _unsorted_segments("prod", k.UNSORTED_SEGMENT_PROD)
unsorted_segment_sum = _unsorted_segments("sum", k.UNSORTED_SEGMENT_SUM)
