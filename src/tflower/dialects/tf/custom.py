"""Ops that TensorFlow has no kernel for, and that exporters write to ask for a custom op."""

from typing import Any

from tflower.dialects.tf.dialect import declare
from tflower.ir import Effect, Inferred, Semantics, Value
from tflower.ir.types import F32
from tflower.kernels.checks import of_rank, require


def _infer_detections(
    boxes: Value,
    scores: Value,
    anchors: Value,
    max_detections: int,
    max_classes_per_detection: int,
    **_: Any,
) -> list[Inferred]:
    """Boxes, classes, scores and their count, as LiteRT's kernel sizes them."""
    of_rank(boxes, 3, "box encodings")
    of_rank(scores, 3, "class predictions")
    of_rank(anchors, 2, "anchors")
    require(min(max_detections, max_classes_per_detection) > 0, "its limits must be positive")
    rows = max_detections * max_classes_per_detection
    return [(F32, (1, rows, 4)), (F32, (1, rows)), (F32, (1, rows)), (F32, (1,))]


TFLite_Detection_PostProcess = declare(
    "TFLite_Detection_PostProcess",
    "boxes scores anchors",
    Semantics(_infer_detections, effects=Effect.MAY_FAIL),
    max_detections=int,
    max_classes_per_detection=int,
    detections_per_class=100,
    use_regular_nms=False,
    nms_score_threshold=float,
    nms_iou_threshold=float,
    num_classes=int,
    y_scale=float,
    x_scale=float,
    h_scale=float,
    w_scale=float,
)
