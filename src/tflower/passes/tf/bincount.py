"""Simplifying ops that count."""

from tflower.dialects import tf
from tflower.ir import Const, Dense, Operation, Val, Value
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(
    tf.DenseBincount(Val.bins, tf.Minimum(Const.most, tf.Maximum(Const.fewest, Val.x)), Val.weights)
)
def fix_the_number_of_bins(
    op: Operation, bins: Value, most: Dense, fewest: Dense, weights: Value
) -> Replacement:
    """`tf.math.bincount` looks at the data even if its `minlength` is its `maxlength`."""
    return op.rebuild(bins, most, weights) if (most.array() <= fewest.array()).all() else None
