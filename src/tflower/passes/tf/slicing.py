"""Simplifying ops that select some of a tensor's elements."""

from tflower.dialects import tf
from tflower.ir import Operation, Val, Value
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tf.DIALECT)
rules = RuleSet(tf.DIALECT)


@canonical(tf.Gather)
def use_gather_v2(params: Value, positions: Value) -> Replacement:
    return tf.GatherV2(params, positions, 0)


@rules(tf.GatherV2)
def drop_gather_of_everything(
    params: Value, positions: Value, axis: Value, batch_dims: int
) -> Replacement:
    at, picked = axis.ints(), positions.ints()
    if at is None or picked is None or positions.rank != 1 or params.shape is None or batch_dims:
        return None
    return (
        params if params.shape[at[0]] == len(picked) and picked == (*range(len(picked)),) else None
    )


@rules(tf.StridedSlice(tf.GatherV2(Val.vector, Val.places, Val.axis), Val.begin, Val.end, Val.step))
def pick_before_gathering(op: Operation, vector: Value, places: Value, begin: Value) -> Replacement:
    """One element of a reordered vector, such as a shape in another data format."""
    order, at = places.ints(), begin.ints()
    if vector.rank != 1 or places.rank != 1 or op.result.rank != 0 or not order or not at:
        return None
    if len(at) != 1 or op.attrs["begin_mask"] or order[at[0]] < 0:
        return None
    return tf.StridedSlice(vector, [order[at[0]]], [order[at[0]] + 1], [1], shrink_axis_mask=1)
