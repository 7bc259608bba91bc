"""Non-max suppression of one class, as a loop that chooses one box in each turn."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import RunTimeSize, as_value, ranked_shape, sizes_of, vector_of
from tflower.ir import Location, Operation, Value, dense
from tflower.ir.types import F32, I32
from tflower.passes.tf.looping import build_loop
from tflower.passes.tf.positions import least
from tflower.rewrite import Unsupported

CLOSED = -math.inf
"""The score of a box that cannot be chosen."""


class Overlaps(NamedTuple):
    """`measure(place, *tables)` is how much each box overlaps the one at `place`, of shape [1]."""

    measure: Callable[..., Value]
    tables: list[Value]


def size_in(scalar: Value) -> RunTimeSize:
    known = scalar.ints()
    return known[0] if known else scalar


def never_empty(x: Value, axis: int, spare: float = 0) -> Value:
    """With one more element along an axis that may have none."""
    shape = ranked_shape(x)
    if isinstance(shape[axis], int) and shape[axis]:
        return x
    paddings = [[0, int(place == axis)] for place in range(len(shape))]
    return tf.PadV2(x, paddings, dense(spare, x.element))


def candidates(op: Operation, axis: int = 0) -> tuple[Value, Value]:
    """In f32, and with a spare box that is never chosen if there may be no other."""
    boxes, scores = (tf.Cast(x, DstT=F32) for x in op.operands[:2])
    # One of the two may have a static count where the other has not.
    counts = [ranked_shape(x)[axis] for x in (boxes, scores)]
    if any(isinstance(count, int) and count for count in counts):
        return boxes, scores
    return never_empty(boxes, axis), never_empty(scores, axis, CLOSED)


def thresholds_of(op: Operation) -> list[Value]:
    """Those that choose the same boxes in f32. TensorFlow rounds overlaps to the scores' type."""
    given, dtype = op.operands[3:], op.operands[1].element.dtype
    if dtype == np.float32:
        return [cast_to(x, F32) for x in given]
    with np.errstate(over="ignore"):
        known = [x.constant.array().astype(dtype) for x in given if x.constant is not None]
    if len(known) < len(given) or op.definition is tf.NonMaxSuppressionV5:
        raise Unsupported("with scores that are not f32, it must be hard, with constant thresholds")
    threshold, floor = known
    halfway = (threshold.astype(np.float32) + np.nextafter(threshold, dtype.type(np.inf))) / 2
    if halfway.astype(dtype) > threshold:
        halfway = np.nextafter(halfway, np.float32(0))
    return [tf.Const(value=dense(np.float32(number))) for number in (halfway, floor)]


def places_for(op: Operation, scores: Value) -> RunTimeSize:
    """How many places to choose boxes for. Without padding, a huge limit must cost nothing."""
    most = size_in(op.operands[2])
    return most if op.attrs.get("pad_to_max_output_size") else least(most, sizes_of(scores)[0])


def trimmed(op: Operation, chosen: Value, count: Value) -> Value:
    if op.attrs.get("pad_to_max_output_size"):
        return chosen
    return tf.Slice(chosen, [0], vector_of([count]))


def chosen_scores(scores: Value, chosen: Value, count: Value) -> Value:
    """With 0 for the places that are only padding."""
    is_chosen = tf.Less(tf.Range(0, sizes_of(chosen)[0], 1), count)
    return tf.SelectV2(is_chosen, tf.Gather(never_empty(scores, 0), chosen), 0)


def suppress_in_a_loop(op: Operation) -> list[Value]:
    """The results of NonMaxSuppressionV4, V5 or WithOverlaps."""
    boxes, scores = candidates(op)
    if op.definition is tf.NonMaxSuppressionWithOverlaps:
        overlaps = Overlaps(_column, [never_empty(boxes, 1)])
    else:
        overlaps = overlaps_of(boxes)
    places = places_for(op, scores)
    chosen, count, *softened = choose(overlaps, scores, places, thresholds_of(op), op.location)
    rows = [chosen, *(chosen_scores(last, chosen, count) for last in softened)]
    return [*(trimmed(op, row, count) for row in rows), count][: len(op.results)]


def _column(place: Value, overlaps: Value) -> Value:
    return tf.Reshape(tf.GatherV2(overlaps, place, 1), [-1])


def overlaps_of(boxes: Value) -> Overlaps:
    first, second = tf.Split.build([0, tf.Transpose(boxes, [1, 0])], {"num_split": 2}).results
    low, high = tf.Minimum(first, second), tf.Maximum(first, second)
    areas = tf.Prod(high - low, 0)
    # A box with no area has none in common with any, and this keeps 0 / 0 away.
    return Overlaps(_over_union, [low, high, tf.SelectV2(tf.Greater(areas, 0), areas, 1)])


def _over_union(place: Value, low: Value, high: Value, areas: Value) -> Value:
    ends = tf.Minimum(high, tf.GatherV2(high, place, 1))
    starts = tf.Maximum(low, tf.GatherV2(low, place, 1))
    common = tf.Prod(tf.Maximum(ends - starts, 0), 0)
    return common / (areas + tf.Gather(areas, place) - common)


def choose(
    overlaps: Overlaps,
    scores: Value,
    places: RunTimeSize,
    thresholds: list[Value],
    location: Location,
) -> list[Value]:
    """The chosen boxes with padding, their count and, if softened, the last score of every box."""
    threshold, floor, *sigma = thresholds
    is_open = tf.Greater(scores, floor)
    ranked = tf.SelectV2(is_open, scores, CLOSED)
    softened, rate = [], []
    if sigma:
        is_soft = tf.Greater(sigma[0], 0)
        softened = [tf.SelectV2(is_open, scores, 0)]
        rate = [tf.SelectV2(is_soft, -0.5 / tf.SelectV2(is_soft, sigma[0], 1), 0)]
        threshold = tf.SelectV2(is_soft, math.inf, threshold)

    def condition(_: Value, count: Value, ranked: Value, *rest: Value) -> Value:
        most, floor = rest[len(softened) :][:2]
        return tf.LogicalAnd(tf.Less(count, most), tf.Greater(tf.Max(ranked, 0), floor))

    def turn(chosen: Value, count: Value, ranked: Value, *rest: Value) -> list[Value]:
        _, floor, threshold, *tables = rest[len(softened) :]
        best = tf.Reshape(tf.ArgMax(ranked, 0, output_type=I32), [1])
        chosen = tf.XlaDynamicUpdateSlice(chosen, best, tf.Reshape(count, [1]))
        shared = overlaps.measure(best, *tables[len(rate) :])
        ranked = tf.XlaDynamicUpdateSlice(ranked, dense([CLOSED], F32), best)
        ranked = tf.SelectV2(tf.Greater(shared, threshold), CLOSED, ranked)
        if not softened:
            return [chosen, count + 1, ranked]
        lowered = rest[0] * tf.Exp(tables[0] * shared * shared)
        current = tf.SelectV2(tf.Greater(ranked, floor), lowered, rest[0])
        # Softening raises a negative score, but TensorFlow has ranked it by then.
        return [chosen, count + 1, tf.Minimum(ranked, current), current]

    # An update needs a place, even in a loop that never runs.
    room = places if isinstance(places, int) and places else places + 1
    initial = [tf.Fill(vector_of([room]), 0), as_value(0), ranked, *softened]
    fixed = [as_value(places), floor, threshold, *rate, *overlaps.tables]
    chosen, count, _, *last = build_loop(condition, turn, initial, fixed, location)
    return [tf.Slice(chosen, [0], vector_of([places])), count, *last]
