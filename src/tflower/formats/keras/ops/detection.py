"""Choosing boxes, and cutting them out of images."""

import math
from typing import Any

from tflower.dialects import tf
from tflower.formats.keras.calls import Call
from tflower.formats.keras.ops.declaring import op
from tflower.formats.keras.ops.operands import integers, tensor
from tflower.ir import Value
from tflower.ir.types import F32


@op("image.crop_and_resize*", box_ind="box_indices")
def _crop_and_resize(
    _: Call,
    x: Value,
    boxes: Any,
    box_indices: Any,
    crop_size: Any,
    method: str = "bilinear",
    extrapolation_value: float = 0,
) -> Value:
    operands = x, tensor(boxes, F32), integers(box_indices), integers(crop_size)
    return tf.CropAndResize(
        *operands, method=method, extrapolation_value=float(extrapolation_value)
    )


@op("image.non_max_suppression")
def _suppress(
    _: Call,
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
) -> Value:
    boxes, scores, *limits = (
        tensor(x, F32) for x in (boxes, scores, iou_threshold, score_threshold)
    )
    return tf.NonMaxSuppressionV3(boxes, scores, integers(max_output_size), *limits)


@op("image.combined_non_max_suppression")
def _suppress_by_class(
    _: Call,
    boxes: Any,
    scores: Any,
    max_output_size_per_class: Any,
    max_total_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
) -> list[Value]:
    boxes, scores, *limits = (
        tensor(x, F32) for x in (boxes, scores, iou_threshold, score_threshold)
    )
    counts = map(integers, (max_output_size_per_class, max_total_size))
    attrs = {"pad_per_class": pad_per_class, "clip_boxes": clip_boxes}
    return tf.CombinedNonMaxSuppression.build([boxes, scores, *counts, *limits], attrs).results
