"""Lowering non-max suppression.

LiteRT's builtin suppresses at the threshold too, takes equal scores in no fixed order, and chooses
a box without a finite area over and over. So it is given operands on which none of that shows.
"""

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import RunTimeSize, sizes_of, vector_of
from tflower.dialects.tfl.detection import non_max_suppression_v4
from tflower.ir import Operation, Value, dense
from tflower.ir.types import F32
from tflower.passes.tf import detection as loop
from tflower.passes.tf.detection_by_class import suppress_by_class, suppress_each_in_a_loop
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)

_FAR = 2.0**100
_MOST_RANKS = 2**24
"""Up to here, f32 tells them apart."""


@legalize(tf.NonMaxSuppressionV4)
def use_builtin_suppression(op: Operation) -> Replacement:
    threshold, floor = loop.thresholds_of(op)
    boxes, scores = loop.candidates(op)
    places = loop.places_for(op, scores)
    if not (above := _just_above(threshold, scores)) or places == 0:
        return None
    operands = [_with_areas(boxes), _ranks_from_below(scores, floor), places, above, dense(0, F32)]
    chosen, found = non_max_suppression_v4.build(operands).results
    return [loop.trimmed(op, chosen, found), found]


@legalize(tf.NonMaxSuppressionV4, tf.NonMaxSuppressionV5, tf.NonMaxSuppressionWithOverlaps)
def lower_to_loop(op: Operation) -> Replacement:
    return loop.suppress_in_a_loop(op)


@legalize(tf.CombinedNonMaxSuppression)
def lower_combined(
    op: Operation, scores: Value, iou_threshold: Value, score_threshold: Value
) -> Replacement:
    """In this op, TensorFlow leaves the order of equal scores open too."""

    def suppress(
        boxes: Value, scores: Value, places: RunTimeSize, thresholds: list[Value]
    ) -> list[Value]:
        return non_max_suppression_v4.build([boxes, scores, places, *thresholds]).results

    if above := _just_above(iou_threshold, scores):
        return suppress_by_class(op, [above, score_threshold], suppress, _with_areas)
    return suppress_each_in_a_loop(op)


def _ranks_from_below(scores: Value, floor: Value) -> Value:
    """Scores in the same order, but without ties. Those that do not exceed `floor` become 0."""
    (count,) = sizes_of(scores)
    falling, order = tf.TopKV2.build([scores, count]).results
    ranks = tf.Cumsum(tf.Cast(tf.Greater(falling, floor), DstT=F32), 0, reverse=True)
    return tf.SparseToDense(order, vector_of([count]), ranks, dense(0, F32))


def _just_above(threshold: Value, scores: Value) -> Value | None:
    """None where the builtin will not do: above 1, a box would not even suppress itself."""
    is_long = any(isinstance(size, int) and size > _MOST_RANKS for size in scores.shape or ())
    if threshold.constant is None or is_long or not 0 <= threshold.constant.array() < 1:
        return None
    following = np.nextafter(threshold.constant.array(), np.float32(1))
    # LiteRT reads a subnormal number as 0.
    return tf.Const(value=dense(max(following, np.finfo(np.float32).tiny), F32))


def _with_areas(boxes: Value) -> Value:
    """A box whose area is 0, infinite or NaN becomes a strip of its own, far from every other."""
    first, second = tf.Split.build([-1, boxes], {"num_split": 2}).results
    areas = tf.Prod(second - first, -1, keep_dims=True)
    is_odd = tf.NotEqual(areas / areas, 1)
    number = tf.Cumsum(tf.Cast(is_odd, DstT=F32), (boxes.rank or 0) - 2)
    strips = number * dense([0, 1, 0, 1], F32) + dense([_FAR, -1, 2 * _FAR, 0], F32)
    return tf.SelectV2(is_odd, strips, boxes)
