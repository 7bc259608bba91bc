"""Counting, as a sum of segments."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, ranked_shape, reshape_to, sizes_of, vector_of
from tflower.ir import Value, dense
from tflower.ir.sizes import product
from tflower.passes.tf.positions import as_scalar, count_up_to, flattened, in_i32
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


def _weights_or_ones(weights: Value, bins: Value) -> Value:
    """A vector. Only at run time may it turn out that there are no weights."""
    given, count = product(ranked_shape(weights)), vector_of([multiply(sizes_of(bins))])
    ones = tf.Fill(count, dense(1, weights.element))
    if given == 0:
        return ones
    if isinstance(given, int) or given == product(ranked_shape(bins)):
        return flattened(weights)
    return tf.Slice(tf.ConcatV2(flattened(weights), ones, 0), [0], count)


@rules(tf.Bincount)
def count_as_one_row(bins: Value, size: Value, weights: Value) -> Replacement:
    return tf.DenseBincount(flattened(bins), size, weights)


@rules(tf.DenseBincount)
def add_up_the_bins(bins: Value, size: Value, weights: Value, binary_output: bool) -> Replacement:
    rows, width, ids = sizes_of(bins)[:-1], as_scalar(size), in_i32(bins)
    if rows:
        ids += tf.ExpandDims(count_up_to(rows[0]) * width, 1)
    ids = tf.SelectV2(tf.Less(bins, tf.Cast(width, DstT=bins.element)), ids, -1)
    if binary_output:
        weights = tf.DIALECT.make_constant(dense([], weights.element))
    terms = _weights_or_ones(weights, bins)
    totals = tf.UnsortedSegmentSum(terms, flattened(ids), multiply([*rows, width]))
    return reshape_to(tf.Minimum(totals, 1) if binary_output else totals, [*rows, width])
