"""Ops that rank elements."""

from tflower.dialects.tfl.data_op import DataOp, giving, takes_numbers
from tflower.ir.attributes import result_element
from tflower.ir.types import I16, I32
from tflower.kernels import sorting as k

topk_v2 = DataOp(
    "topk_v2",
    "x k",
    k.TOP_K,
    "f32 i32 i64 ui8 i8:2 i16:3",
    attributes={"index_type": result_element(I32, index=1)},
    like_result="x",
    checks=[takes_numbers],
    i32="k",
    also_indices=("k", I16),
    version=lambda op: 3 if I16 in (op.operands[1].element, op.results[1].element) else 1,
    rejects=giving(I16, I32, index=1),
)
