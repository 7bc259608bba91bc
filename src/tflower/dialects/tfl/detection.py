"""Non-max suppression. LiteRT's kernels always pad, and take equal scores in no fixed order."""

import numpy as np

from tflower.dialects.tfl.data_op import DataOp
from tflower.ir import Array, Effect, Operation, Semantics
from tflower.ir.types import F32
from tflower.kernels import detection as k


def _suppress(
    boxes: Array, scores: Array, most: Array, threshold: Array, floor: Array
) -> list[Array]:
    """Reaching the threshold suppresses, and a box is chosen until it suppresses itself."""
    chosen, count, is_open = np.zeros(most.item(), np.int32), 0, scores > floor
    places = min(most.item(), is_open.sum())
    while count < places and is_open.any():
        chosen[count] = np.where(is_open, scores, -np.inf).argmax()
        is_open &= ~(k.overlaps_with(boxes, chosen[count]) >= threshold)
        count += 1
    return [chosen, np.array(count)]


def _rejects(op: Operation) -> str | None:
    _boxes, scores, _most, *thresholds = op.operands
    others = [value.element for value in (scores, *thresholds) if value.element is not F32]
    return f"does not take {others[0]} scores or thresholds" if others else None


_SUPPRESSION = Semantics(k.infer_suppression, effects=Effect.MAY_FAIL, is_foldable=lambda _: False)
_OPERANDS = "boxes scores max_output_size iou_threshold score_threshold"

non_max_suppression_v4 = DataOp(
    "non_max_suppression_v4",
    _OPERANDS,
    _SUPPRESSION._replace(kernel=_suppress),
    "f32",
    loose=True,
    i32="max_output_size",
    rejects=_rejects,
)
non_max_suppression_v5 = DataOp(
    "non_max_suppression_v5",
    f"{_OPERANDS} soft_nms_sigma",
    _SUPPRESSION,
    "",
    also="f32",
    loose=True,
    i32="max_output_size",
    rejects=_rejects,
)
