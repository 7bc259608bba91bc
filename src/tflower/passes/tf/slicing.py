"""Simplifying ops that select some of a tensor's elements."""

from tflower.dialects import tf
from tflower.ir import Value
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.Gather)
def use_gather_v2(params: Value, positions: Value) -> Replacement:
    return tf.GatherV2(params, positions, 0)


@rules(tf.GatherV2)
def drop_gather_of_everything(params: Value, positions: Value, axis: Value) -> Replacement:
    at, picked = axis.ints(), positions.ints()
    if at is None or picked is None or positions.rank != 1 or params.shape is None:
        return None
    return (
        params if params.shape[at[0]] == len(picked) and picked == (*range(len(picked)),) else None
    )
