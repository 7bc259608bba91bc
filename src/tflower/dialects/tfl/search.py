"""Ops that find elements."""

from tflower.dialects.tfl.data_op import DataOp, giving, takes_numbers
from tflower.ir.attributes import List, result_element
from tflower.ir.types import I32, I64
from tflower.kernels import search as k

bucketize = DataOp(
    "bucketize",
    "x",
    k.BUCKETIZE,
    "f32 f64 i32 i64",
    attributes={"boundaries": List},
    options="Bucketize",
    checks=[takes_numbers],
)
unique = DataOp(
    "unique",
    "x",
    k.UNIQUE_NUMBERS,
    "f32 i8 i16 i32 i64 ui8",
    attributes={"idx_out_type": result_element(I32, index=1)},
    options="Unique",
    like_result="x",
    checks=[takes_numbers],
    loose=True,
    rejects=giving(I32, I64, index=1),
)
where = DataOp(
    "where",
    "condition",
    k.WHERE,
    "i1 f32:2 i8:2 i32:2 i64:2 ui8:2 ui32:2",
    loose=True,
    rejects=lambda op: "does not take a scalar" if op.operands[0].rank == 0 else None,
)
