"""Ops that combine the rows that have the same id."""

from tflower.dialects.tfl.data_op import DataOp, takes_numbers
from tflower.ir import Semantics
from tflower.kernels import segments as k


def _unsorted_segments(name: str, semantics: Semantics) -> DataOp:
    return DataOp(
        f"unsorted_segment_{name}",
        "x segment_ids num_segments",
        semantics,
        "f32 i32",
        like_result="x",
        checks=[takes_numbers],
        loose=True,
        i32="segment_ids num_segments",
    )


segment_sum = DataOp(
    "segment_sum",
    "x segment_ids",
    k.SEGMENT_SUM_WITHOUT_GAPS,
    "",
    also="f32 i32",
    like_result="x",
    checks=[takes_numbers],
    loose=True,
    i32="segment_ids",
)
unsorted_segment_max = _unsorted_segments("max", k.UNSORTED_SEGMENT_MAX_SKIPPING_NAN)
unsorted_segment_min = _unsorted_segments("min", k.UNSORTED_SEGMENT_MIN_SKIPPING_NAN)
unsorted_segment_prod = _unsorted_segments("prod", k.UNSORTED_SEGMENT_PROD)
unsorted_segment_sum = _unsorted_segments("sum", k.UNSORTED_SEGMENT_SUM)
