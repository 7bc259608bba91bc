"""Simplifying reductions."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import constant_target
from tflower.ir import Const, Dense, Operation, Val, Value, one_of
from tflower.kernels.checks import wrap_axis
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tf.DIALECT)
rules = RuleSet(tf.DIALECT)

_REDUCTION = one_of(*tf.REDUCTIONS)


@canonical(_REDUCTION(Val.x, Const.over))
def drop_reduction_over_no_axis(x: Value, over: Dense) -> Replacement:
    return None if over.size else x


@rules(_REDUCTION(Val.x, Const.over))
def drop_reduction_of_one_element(op: Operation, x: Value, over: Dense) -> Replacement:
    shape = x.shape
    if shape is None or any(shape[wrap_axis(axis, len(shape))] != 1 for axis in over.array().flat):
        return None
    target = constant_target(op.result.shape)
    return None if target is None else tf.Reshape(x, target)


@rules(_REDUCTION(Val.x, Const.over))
def list_each_axis_once(op: Operation, x: Value, over: Dense) -> Replacement:
    if not x.shape:
        return None
    axes = sorted({wrap_axis(axis, len(x.shape)) for axis in over.array().ravel().tolist()})
    return None if over.array().tolist() == axes else op.rebuild(x, axes)
