"""Ops that find elements, in simpler `tf` ops."""

from collections.abc import Callable

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import as_value, multiply, reshape_to, sizes_of, vector_of
from tflower.ir import ElementType, Operation, Value, dense
from tflower.ir.types import F32, F64, I32
from tflower.passes.tf.looping import build_loop
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)
fallbacks = RuleSet(tf.DIALECT)

_MOST_COMPARED = 32
"""Up to this length of a sorted row, each value is compared with all of it."""


@rules(tf.UniqueV2, tf.UniqueWithCounts, tf.UniqueWithCountsV2)
def use_plain_unique(op: Operation, x: Value, out_idx: ElementType) -> Replacement:
    if x.rank != 1:
        raise Unsupported("it is supported only for a vector")
    values, places = tf.Unique.build([x], {"out_idx": out_idx}).results
    counts = tf.UnsortedSegmentSum(tf.Fill(vector_of(sizes_of(x)), 1), places, sizes_of(values)[0])
    return [values, places, tf.Cast(counts, DstT=out_idx)][: len(op.results)]


@rules(tf.ListDiff)
def keep_what_is_new(x: Value, y: Value, out_idx: ElementType) -> Replacement:
    """Unique numbers the values as they first appear, so those of `y` get the lowest numbers."""
    numbers = tf.Unique.build([tf.ConcatV2(y, x, 0)]).results[1]
    own = tf.Slice(numbers, vector_of(sizes_of(y)), vector_of(sizes_of(x)))
    is_new = tf.GreaterEqual(own, sizes_of(tf.Unique(y))[0])
    places = tf.Squeeze(tf.Where(is_new), squeeze_dims=(1,))
    return [tf.GatherV2(x, places, 0), tf.Cast(places, DstT=out_idx)]


def _binary_search(op: Operation, precedes: Callable[[Value, Value], Value]) -> Value:
    """A loop, in which each answer lies from `first` to `first + span`."""

    def halve(span: Value, first: Value, rows: Value, values: Value) -> list[Value]:
        rest = tf.FloorDiv(span, 2)
        further = first + (span - rest)
        goes_on = precedes(tf.GatherV2(rows, further - 1, 1, batch_dims=1), values)
        return [rest, tf.SelectV2(goes_on, further, first)]

    rows, values = op.operands
    initial = [as_value(sizes_of(rows)[1]), tf.Fill(vector_of(sizes_of(values)), 0)]
    return build_loop(
        lambda span, *_: tf.Greater(span, 0), halve, initial, op.operands, op.location
    )[1]


@rules(tf.LowerBound, tf.UpperBound)
def count_what_precedes(
    op: Operation, rows: Value, values: Value, out_type: ElementType
) -> Replacement:
    def precedes(element: Value, value: Value) -> Value:
        if op.definition is tf.LowerBound:
            return tf.Less(element, value)
        return tf.LogicalNot(tf.Less(value, element))  # NaN belongs at the end.

    length = sizes_of(rows)[1]
    if isinstance(length, int) and length <= _MOST_COMPARED:
        compared = precedes(tf.ExpandDims(rows, 1), tf.ExpandDims(values, 2))
        return tf.Cast(tf.Sum(tf.Cast(compared, DstT=I32), 2), DstT=out_type)
    return tf.Cast(_binary_search(op, precedes), DstT=out_type)


@fallbacks(tf.Bucketize)
def search_the_boundaries(x: Value, boundaries: tuple[float, ...]) -> Replacement:
    sizes, compared = sizes_of(x), F64 if x.element is F64 else F32
    row = reshape_to(tf.Cast(x, DstT=compared), [1, multiply(sizes)])
    return reshape_to(
        tf.UpperBound(dense(np.array([boundaries], np.float32), compared), row), sizes
    )
