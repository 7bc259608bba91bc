"""Norms and running totals, in simpler `tf` ops."""

import math
from collections.abc import Callable
from itertools import accumulate

from tflower.dialects import tf
from tflower.dialects.tf.sizes import as_value, ranked_shape, sizes_of, vector_of
from tflower.ir import OpDef, Operation, Value, dense
from tflower.ir.types import I32, Kind
from tflower.passes.tf.looping import build_loop
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)

Combine = Callable[[Value, Value], Value]

_MOST_UNROLLED = 16


@rules(tf.EuclideanNorm)
def root_of_summed_squares(x: Value, axes: Value, keep_dims: bool) -> Replacement:
    if x.element.is_integer:
        raise Unsupported("it has no exact square root of integers")
    parts = [tf.Real(x), tf.Imag(x)] if x.element.kind is Kind.COMPLEX else [x]
    squares = tf.AddN(*map(tf.Square, parts)) if len(parts) > 1 else tf.Square(x)
    return tf.Cast(tf.Sqrt(tf.Sum(squares, axes, keep_dims=keep_dims)), DstT=x.element)


@rules(tf.L2Loss)
def sum_halved_squares(x: Value) -> Replacement:
    return tf.Sum(x * x * 0.5, tf.Range(0, tf.Rank(x), 1))


def scan_along_any_axis(op: Operation, x: Value, axis: Value) -> Value:
    """For an axis that is known only at run time."""
    rank = len(ranked_shape(x))
    chosen = tf.FloorMod(tf.Reshape(axis, dense([], I32)), rank)
    result = op.rebuild(x, 0)
    for choice in range(1, rank):
        result = tf.SelectV2(tf.Equal(chosen, choice), op.rebuild(x, choice), result)
    return result


def _log_add_exp(a: Value, b: Value) -> Value:
    """Selections keep a NaN, which a maximum may drop."""
    is_ordered = tf.Greater(a, b)
    high, low = tf.SelectV2(is_ordered, a, b), tf.SelectV2(is_ordered, b, a)
    total = high + tf.Log1p(tf.Exp(low - high))
    return tf.SelectV2(tf.Equal(low, -math.inf), high, total)


_SCANS: dict[OpDef, tuple[Combine, float]] = {
    tf.Cumprod: (tf.Mul, 1),
    tf.CumulativeLogsumexp: (_log_add_exp, -math.inf),
}


@rules(*_SCANS)
def scan_step_by_step(
    op: Operation, x: Value, axis: Value, exclusive: bool, reverse: bool
) -> Replacement:
    """In TensorFlow's order. In any other, a partial product may overflow where no result does."""
    known, shape = axis.ints(), ranked_shape(x)
    if known is None:
        return scan_along_any_axis(op, x, axis)
    at = known[0] % len(shape)
    combine, neutral = _SCANS[op.definition]
    sizes, length = sizes_of(x), shape[at]
    if length == 0:
        return x
    if isinstance(length, int) and length <= _MOST_UNROLLED:
        order = -1 if reverse else 1
        terms = tf.Split.build([at, x], {"num_split": length}).results[::order]
        totals = list(accumulate(terms, combine))
        if exclusive:
            first = tf.Fill(tf.Shape(terms[0]), dense(neutral, x.element))
            totals = [first, *totals[:-1]]
        return tf.ConcatV2(*totals[::order], at)
    blank = [as_value(size) + 1 if place == at else size for place, size in enumerate(sizes)]
    start = tf.Fill(vector_of(blank), dense(neutral, x.element))

    def is_unfinished(turn: Value, _totals: Value, _x: Value, count: Value) -> Value:
        return tf.Less(turn, count)

    def step(turn: Value, totals: Value, x: Value, count: Value) -> list[Value]:
        """`totals` has one more step than `x`: its first, or in reverse its last, stays neutral."""
        following = turn + 1
        source, target = (count - turn, count - following) if reverse else (turn, following)
        term = tf.GatherV2(x, target if reverse else source, at)
        total = tf.ExpandDims(combine(tf.GatherV2(totals, source, at), term), at)
        corner = vector_of([target if place == at else 0 for place in range(len(shape))])
        return [following, tf.XlaDynamicUpdateSlice(totals, total, corner)]

    initial, fixed = [as_value(0), start], [x, as_value(sizes[at])]
    _, scanned = build_loop(is_unfinished, step, initial, fixed, op.location)
    corner = [int(place == at and exclusive == reverse) for place in range(len(shape))]
    return tf.Slice(scanned, corner, vector_of(sizes))
