"""Ops that find or suppress elements."""

from tflower.dialects.tfl.data_op import DataOp, giving, takes_numbers
from tflower.ir import Operation
from tflower.ir.attributes import List, result_element
from tflower.ir.types import F32, I32, I64
from tflower.kernels import search as k


def _suppression_rejects(op: Operation) -> str | None:
    _boxes, scores, _most, *thresholds = op.operands
    others = [value.element for value in (scores, *thresholds) if value.element is not F32]
    return f"does not take {others[0]} scores or thresholds" if others else None


def _suppression(name: str, thresholds: str) -> DataOp:
    return DataOp(
        name,
        f"boxes scores max_output_size {thresholds}",
        k.NON_MAX_SUPPRESSION,
        "",
        also="f32",
        loose=True,
        i32="max_output_size",
        rejects=_suppression_rejects,
    )


bucketize = DataOp(
    "bucketize",
    "x",
    k.BUCKETIZE,
    "f32 f64 i32 i64",
    attributes={"boundaries": List},
    options="Bucketize",
    checks=[takes_numbers],
)
non_max_suppression_v4 = _suppression("non_max_suppression_v4", "iou_threshold score_threshold")
non_max_suppression_v5 = _suppression(
    "non_max_suppression_v5", "iou_threshold score_threshold soft_nms_sigma"
)
unique = DataOp(
    "unique",
    "x",
    k.UNIQUE,
    "f32 i8 i16 i32 i64 ui8",
    attributes={"idx_out_type": result_element(I32, index=1)},
    options="Unique",
    like_result="x",
    checks=[takes_numbers],
    loose=True,
    rejects=giving(I32, I64, index=1),
)
where = DataOp("where", "condition", k.WHERE, "i1 f32:2 i8:2 i32:2 i64:2 ui8:2 ui32:2", loose=True)
