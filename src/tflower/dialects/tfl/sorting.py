"""Ops that rank elements."""

from tflower.dialects.tfl.data_op import DataOp, giving, takes_numbers
from tflower.dialects.tfl.dialect import first_problem
from tflower.dialects.tfl.schemes import Scheme
from tflower.ir import Operation
from tflower.ir.attributes import result_element
from tflower.ir.types import I16, I32
from tflower.kernels import sorting as k


def _rejects_k(op: Operation) -> str | None:
    element = op.operands[1].element
    return None if element in (I16, I32) else f"does not take {element} k"


topk_v2 = DataOp(
    "topk_v2",
    "x k",
    k.TOP_K,
    "f32 i32 i64 ui8 i8:2 i16:3",
    attributes={"index_type": result_element(I32, index=1)},
    like_result="x",
    checks=[takes_numbers],
    version=lambda op: 3 if I16 in (op.operands[1].element, op.results[1].element) else 1,
    rejects=first_problem(_rejects_k, giving(I16, I32, index=1)),
    quantized=Scheme(same_scale=True),
)
