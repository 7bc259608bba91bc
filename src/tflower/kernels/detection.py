"""Non-max suppression: choosing the best boxes, but none that overlaps a better one too much."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, Inferred, Semantics, Size, Value
from tflower.ir.sizes import differ
from tflower.ir.types import F32, I32
from tflower.kernels.checks import as_shape, equal_size, indices, of_rank, require

FILLER = -1
"""The score and the class of a class's unused places, which TensorFlow ranks with the boxes."""


def _limit(most: Value, *thresholds: Value) -> Size:
    for threshold in thresholds:
        of_rank(threshold, 0, "threshold")
    of_rank(most, 0, "limit on the number of boxes")
    return as_shape(indices(most, 1))[0]


def _check_corners(corners: Size) -> None:
    require(not differ(corners, 4), f"each of its boxes needs 4 coordinates, not {corners}")


def infer_suppression(
    boxes: Value, scores: Value, most: Value, *limits: Value, pad_to_max_output_size: bool = True
) -> list[Inferred]:
    """The chosen boxes, their scores if a third limit softens them, and how many there are."""
    count, corners = of_rank(boxes, 2, "boxes")
    _check_corners(corners)
    equal_size(count, of_rank(scores, 1, "scores")[0], "the numbers of boxes and of scores")
    rows = _limit(most, *limits)
    shape = (rows if pad_to_max_output_size else UNKNOWN,)
    softened: list[Inferred] = [(scores.element, shape)] if len(limits) == 3 else []
    return [(I32, shape), *softened, (I32, ())]


def overlaps_with(boxes: Array, index: int) -> Array:
    """Intersection over union. Any two opposite corners will do, and no area overlaps nothing."""
    corners = boxes.astype(np.float32).reshape(-1, 2, 2)
    low, high = corners.min(1), corners.max(1)
    areas = (high - low).prod(1)
    common = np.maximum(np.minimum(high, high[index]) - np.maximum(low, low[index]), 0).prod(1)
    return np.where((areas <= 0) | (areas[index] <= 0), 0, common / (areas + areas[index] - common))


def _choose(
    overlaps: Callable[[int], Array],
    scores: Array,
    most: int,
    threshold: Array,
    floor: Array,
    sigma: Array | float = 0,
) -> tuple[Array, Array]:
    """The chosen places, and their scores. Of equal scores, the earlier comes first."""
    require(most >= 0 and sigma >= 0, "its limit and its sigma must not be negative")
    threshold, floor = threshold.astype(scores.dtype), floor.astype(scores.dtype)
    current, is_open = scores.copy(), scores > floor
    chosen: list[int] = []
    while len(chosen) < most and is_open.any():
        # Softening raises a negative score, but TensorFlow has ranked it by then.
        ranked = np.where(is_open, np.minimum(scores, current), -np.inf)
        chosen.append(int(ranked.argmax()))
        is_open[chosen[-1]] = False
        shared = overlaps(chosen[-1]).astype(scores.dtype)
        if sigma > 0:
            current[is_open] *= np.exp(np.float32(-0.5) / sigma * shared * shared)[is_open]
            is_open &= current > floor
        else:
            is_open &= ~(shared > threshold)
    return np.array(chosen, np.int32), current[chosen]


def _suppress(
    boxes: Array, scores: Array, most: Array, *limits: Array, pad_to_max_output_size: bool
) -> list[Array]:
    require(len(boxes) == len(scores), "needs one score for each box")
    found = _choose(partial(overlaps_with, boxes), scores, most.item(), *limits)
    count = len(found[0])
    padding = (0, most.item() - count if pad_to_max_output_size else 0)
    return [*(np.pad(part, padding) for part in found[: len(limits) - 1]), np.array(count)]


def _infer_indices(boxes: Value, *others: Value, **_: float) -> Inferred:
    return infer_suppression(boxes, *others, pad_to_max_output_size=False)[0]


def _suppress_to_indices(
    boxes: Array, scores: Array, most: Array, *limits: Array, **attrs: float
) -> Array:
    """The older ops have the threshold as an attribute, or no floor for the scores."""
    given = (*limits, *map(np.array, attrs.values()), np.array(np.finfo(scores.dtype).min))
    return _suppress(boxes, scores, most, *given[:2], pad_to_max_output_size=False)[0]


def _infer_by_overlaps(overlaps: Value, scores: Value, most: Value, *limits: Value) -> Inferred:
    for count in of_rank(overlaps, 2, "overlaps"):
        equal_size(count, of_rank(scores, 1, "scores")[0], "the numbers of boxes and of scores")
    _limit(most, *limits)
    return I32, (UNKNOWN,)


def _suppress_by_overlaps(overlaps: Array, scores: Array, most: Array, *limits: Array) -> Array:
    require(overlaps.shape == scores.shape * 2, "needs an overlap for each two boxes")
    return _choose(lambda index: overlaps[:, index], scores, most.item(), *limits)[0]


def _infer_combined(
    boxes: Value,
    scores: Value,
    most_per_class: Value,
    most: Value,
    *limits: Value,
    pad_per_class: bool,
    clip_boxes: bool,
) -> list[Inferred]:
    batch, count, variants, corners = of_rank(boxes, 4, "boxes")
    scored_batch, scored, classes = of_rank(scores, 3, "scores")
    _check_corners(corners)
    equal_size(count, scored, "the numbers of boxes and of scores")
    is_matched = not (differ(variants, 1) and differ(variants, classes))
    require(is_matched, "needs one box for all classes, or one for each")
    per_class, rows = _limit(most_per_class, *limits), _limit(most)
    require(0 not in (per_class, rows), "its limits must be positive")
    if pad_per_class:
        places = per_class * classes
        rows = min(rows, places) if isinstance(rows, int) and isinstance(places, int) else UNKNOWN
    shape = equal_size(batch, scored_batch, "the batch sizes"), rows
    return [(F32, (*shape, 4)), (F32, shape), (F32, shape), (I32, shape[:1])]


def _suppress_combined(
    boxes: Array,
    scores: Array,
    most_per_class: Array,
    most: Array,
    *limits: Array,
    pad_per_class: bool,
    clip_boxes: bool,
) -> list[Array]:
    """TensorFlow leaves the order of equal scores open. Here the earlier comes first."""
    batch, count, classes = scores.shape
    boxes = np.broadcast_to(boxes, (batch, count, classes, 4))
    rows = min(most.item(), most_per_class.item() * classes) if pad_per_class else most.item()
    places = min(most_per_class.item(), count)
    results, totals = np.zeros((batch, rows, 6), np.float32), np.zeros(batch, np.int32)
    for image in range(batch):
        table = np.tile(np.array([0, 0, 0, 0, FILLER, FILLER], np.float32), (classes, places, 1))
        for label in range(classes):
            own = boxes[image, :, label]
            overlaps = partial(overlaps_with, own)
            chosen, kept = _choose(overlaps, scores[image, :, label], places, *limits)
            table[label, : len(kept)] = np.c_[own[chosen], kept, np.full(len(kept), label)]
            totals[image] = min(totals[image] + len(kept), rows)
        table = table.reshape(-1, 6)
        best = np.argsort(-table[:, 4], kind="stable")[: totals[image]]
        results[image, : len(best)] = table[best]
    corners = results[..., :4].clip(0, 1) if clip_boxes else results[..., :4]
    return [corners, results[..., 4], results[..., 5], totals]


SUPPRESSION = Semantics(infer_suppression, _suppress, effects=Effect.MAY_FAIL)
SUPPRESSION_TO_INDICES = Semantics(_infer_indices, _suppress_to_indices, effects=Effect.MAY_FAIL)
BY_OVERLAPS = Semantics(_infer_by_overlaps, _suppress_by_overlaps, effects=Effect.MAY_FAIL)
COMBINED = Semantics(_infer_combined, _suppress_combined, effects=Effect.MAY_FAIL)
