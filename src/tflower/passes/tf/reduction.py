"""Simplifying reductions."""

from tflower.dialects import tf
from tflower.ir import Const, Dense, Operation, Val, Value, one_of
from tflower.passes.tf.sizes import constant_target
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_REDUCTION = one_of(tf.All, tf.Any, tf.Max, tf.Mean, tf.Min, tf.Prod, tf.Sum)


@rules(_REDUCTION(Val.x, Const.over))
def drop_reduction_of_one_element(op: Operation, x: Value, over: Dense) -> Replacement:
    if not over.size:
        return x
    if x.shape is None or any(x.shape[axis] != 1 for axis in over.array().flat):
        return None
    target = constant_target(op.result.shape)
    return None if target is None else tf.Reshape(x, target)


@rules(_REDUCTION(Val.x, Const.over))
def list_each_axis_once(op: Operation, x: Value, over: Dense) -> Replacement:
    if not x.shape:
        return None
    axes = sorted({axis % len(x.shape) for axis in over.array().ravel().tolist()})
    return None if over.array().tolist() == axes else op.rebuild(x, axes)
