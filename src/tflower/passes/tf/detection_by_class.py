"""CombinedNonMaxSuppression, as a loop over the images and their classes."""

from collections.abc import Callable, Sequence

from tflower.dialects import tf
from tflower.dialects.tf.sizes import (
    RunTimeSize,
    as_value,
    multiply,
    reshape_to,
    sizes_of,
    vector_of,
)
from tflower.ir import Operation, Value, dense
from tflower.ir.types import F32
from tflower.kernels.detection import FILLER
from tflower.passes.tf.detection import (
    CLOSED,
    candidates,
    choose,
    overlaps_of,
    size_in,
)
from tflower.passes.tf.looping import build_loop
from tflower.passes.tf.positions import least

Suppress = Callable[[Value, Value, RunTimeSize, list[Value]], Sequence[Value]]
"""From one class's boxes, scores, limit and thresholds, the padded choice and its count."""


def suppress_each_in_a_loop(op: Operation) -> list[Value]:
    def suppress(
        boxes: Value, scores: Value, places: RunTimeSize, thresholds: list[Value]
    ) -> list[Value]:
        return choose(overlaps_of(boxes), scores, places, thresholds, op.location)

    return suppress_by_class(op, op.operands[4:], suppress)


def suppress_by_class(
    op: Operation,
    thresholds: list[Value],
    suppress: Suppress,
    prepare: Callable[[Value], Value] = lambda boxes: boxes,
) -> list[Value]:
    """`prepare` changes the boxes that `suppress` sees, which are [list, box, 4]."""
    boxes, scores = candidates(op, axis=1)
    batch, count, classes = sizes_of(scores)
    variants, per_class = sizes_of(boxes)[2], size_in(op.operands[2])
    rows, places = size_in(op.operands[3]), least(per_class, count)
    if op.attrs["pad_per_class"]:
        rows = least(rows, multiply([per_class, classes]))
    by_variant = tf.Transpose(boxes, [0, 2, 1, 3])
    box_lists = prepare(reshape_to(by_variant, [multiply([batch, variants]), count, 4]))
    score_lists = reshape_to(tf.Transpose(scores, [0, 2, 1]), [multiply([batch, classes]), count])
    sizes = [places, variants, classes]
    chosen, counts = _each_class(op, box_lists, score_lists, sizes, thresholds, suppress)

    slots = tf.Range(0, places, 1)
    is_used = tf.Less(slots, counts)
    # TensorFlow has no place for the spare box.
    filler = tf.SelectV2(
        tf.Less(slots, sizes_of(op.operands[1])[1]), dense(FILLER, F32), dense(CLOSED, F32)
    )
    kept = tf.SelectV2(is_used, tf.GatherV2(score_lists, chosen, 1, batch_dims=1), filler)
    by_image = [batch, multiply([classes, places])]
    shown = least(rows, by_image[1])
    best_scores, best = tf.TopKV2.build([reshape_to(kept, by_image), shown]).results
    total = tf.Minimum(tf.Sum(reshape_to(counts, [batch, classes]), 1), rows)
    is_shown = tf.Less(tf.Range(0, shown, 1), tf.ExpandDims(total, 1))

    def at_best(x: Value) -> Value:
        return tf.GatherV2(reshape_to(x, by_image), best, 1, batch_dims=1)

    is_box, label = at_best(is_used), tf.FloorDiv(best, places)
    place = tf.FloorMod(label, variants) * count + at_best(chosen)
    listed = reshape_to(by_variant, [batch, multiply([variants, count]), 4])
    corners = tf.GatherV2(listed, place, 1, batch_dims=1)
    if op.attrs["clip_boxes"]:
        corners = tf.Maximum(tf.Minimum(corners, 1), 0)
    results = [
        tf.SelectV2(tf.ExpandDims(tf.LogicalAnd(is_shown, is_box), 2), corners, 0),
        tf.SelectV2(is_shown, best_scores, 0),
        tf.SelectV2(is_shown, tf.SelectV2(is_box, tf.Cast(label, DstT=F32), FILLER), 0),
    ]
    return [*(_with_rows(x, rows, shown) for x in results), total]


def _each_class(
    op: Operation,
    box_lists: Value,
    score_lists: Value,
    sizes: list[RunTimeSize],
    thresholds: list[Value],
    suppress: Suppress,
) -> list[Value]:
    """The chosen boxes, as [list, place], and their counts, as [list, 1]."""

    def condition(index: Value, _: Value, counts: Value, *fixed: Value) -> Value:
        return tf.Less(index, sizes_of(counts)[0])

    def turn(index: Value, chosen: Value, counts: Value, *fixed: Value) -> list[Value]:
        boxes, scores, places, variants, classes, *limits = fixed
        # Either every class of an image has its own boxes, or they all share them.
        own = tf.Gather(boxes, tf.FloorDiv(index * variants, classes))
        found, count = suppress(own, tf.Gather(scores, index), size_in(places), limits)
        corner = tf.Pack(index, 0)
        chosen = tf.XlaDynamicUpdateSlice(chosen, tf.ExpandDims(found, 0), corner)
        counts = tf.XlaDynamicUpdateSlice(counts, tf.Reshape(count, [1, 1]), corner)
        return [index + 1, chosen, counts]

    lists = sizes_of(score_lists)[0]
    empty = [tf.Fill(vector_of([lists, width]), 0) for width in (sizes[0], 1)]
    initial = [as_value(0), *empty]
    fixed = [box_lists, score_lists, *map(as_value, sizes), *thresholds]
    return build_loop(condition, turn, initial, fixed, op.location)[1:]


def _with_rows(x: Value, rows: RunTimeSize, present: RunTimeSize) -> Value:
    missing = tf.Sub(as_value(rows), present)
    paddings = [vector_of([0, missing if axis == 1 else 0]) for axis in range(x.rank or 0)]
    return tf.Pad(x, tf.Pack(*paddings))
