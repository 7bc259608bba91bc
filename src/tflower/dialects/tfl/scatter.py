"""Ops that write elements to given positions."""

from tflower.dialects.tfl.data_op import FLOAT8, DataOp, takes_numbers
from tflower.dialects.tfl.dialect import ANY_TYPE, omitted_if
from tflower.dialects.tfl.schemes import MOVES, MOVES_BYTES, unusable
from tflower.ir import Operation
from tflower.ir.types import I64
from tflower.kernels import scatter as k

MOST_SPARSE_AXES = 4


def _sparse_to_dense_rejects(op: Operation) -> str | None:
    positions = op.operands[0].shape or ()
    too_many = len(positions) == 2 and isinstance(n := positions[1], int) and n > MOST_SPARSE_AXES
    return f"does not give a rank above {MOST_SPARSE_AXES}" if too_many else None


dynamic_update_slice = DataOp(
    "dynamic_update_slice",
    "x update starts",
    k.DYNAMIC_UPDATE_SLICE,
    f"{ANY_TYPE} f16:3 i16:4 bf16:6",
    also=f"{FLOAT8} i4:5 complex<f64>",
    like_result="x update",
    i32_or_i64="starts",
    version=lambda op: 2 if op.operands[2].element is I64 else 1,
    quantized=MOVES,
)
scatter_nd = DataOp(
    "scatter_nd",
    "positions updates shape",
    k.SCATTER_ND,
    "i1 f32 i8 i32 i64 ui8",
    data="updates",
    like_result="updates",
    checks=[takes_numbers],
    i32="positions shape",
    quantized=unusable("ignores zero points"),
)
sparse_to_dense = DataOp(
    "sparse_to_dense",
    "positions shape values default",
    k.SPARSE_TO_DENSE,
    "f32 i32 i64:2 i8:3 ui8:3",
    attributes={"validate_indices": omitted_if(False)},
    options="SparseToDense",
    data="values",
    like_result="values default",
    loose=True,
    i32_or_i64="positions shape",
    rejects=_sparse_to_dense_rejects,
    quantized=MOVES_BYTES,
)
