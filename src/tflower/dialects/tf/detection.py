"""Non-max suppression."""

from typing import Any

from tflower.dialects.tf.dialect import DIALECT, declare
from tflower.dialects.tf.type_checks import with_kinds
from tflower.ir import OpDef, Semantics
from tflower.kernels import detection as k

DIALECT.neutral_attributes |= {"T_threshold"}

_LIMITS = "max_output_size iou_threshold score_threshold"


def _suppression(
    name: str, operands: str, semantics: Semantics, results: str = "", **attributes: Any
) -> OpDef:
    floats = " ".join(operand for operand in operands.split() if not operand.startswith("max_"))
    return declare(name, operands, with_kinds(semantics, floats=floats), results, **attributes)


NonMaxSuppression = _suppression(
    "NonMaxSuppression", "boxes scores max_output_size", k.SUPPRESSION_TO_INDICES, iou_threshold=0.5
)
NonMaxSuppressionV2 = _suppression(
    "NonMaxSuppressionV2", "boxes scores max_output_size iou_threshold", k.SUPPRESSION_TO_INDICES
)
NonMaxSuppressionV3 = _suppression(
    "NonMaxSuppressionV3", f"boxes scores {_LIMITS}", k.SUPPRESSION_TO_INDICES
)
NonMaxSuppressionV4 = _suppression(
    "NonMaxSuppressionV4",
    f"boxes scores {_LIMITS}",
    k.SUPPRESSION,
    "selected_indices valid_outputs",
    pad_to_max_output_size=False,
)
NonMaxSuppressionV5 = _suppression(
    "NonMaxSuppressionV5",
    f"boxes scores {_LIMITS} soft_nms_sigma",
    k.SUPPRESSION,
    "selected_indices selected_scores valid_outputs",
    pad_to_max_output_size=False,
)
NonMaxSuppressionWithOverlaps = _suppression(
    "NonMaxSuppressionWithOverlaps",
    "overlaps scores max_output_size overlap_threshold score_threshold",
    k.BY_OVERLAPS,
)
CombinedNonMaxSuppression = _suppression(
    "CombinedNonMaxSuppression",
    "boxes scores max_output_size_per_class max_total_size iou_threshold score_threshold",
    k.COMBINED,
    "nmsed_boxes nmsed_scores nmsed_classes valid_detections",
    pad_per_class=False,
    clip_boxes=True,
)
