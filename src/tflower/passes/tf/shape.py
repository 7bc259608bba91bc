"""Simplifying reshapes and transposes."""

from tflower.dialects import tf
from tflower.ir import Const, Dense, Operation, Val, Value, one_of
from tflower.ir.types import I32
from tflower.passes.tf.sizes import constant_target
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.Reshape, tf.Squeeze, tf.BroadcastTo, tf.Tile, tf.Pad, tf.PadV2, tf.MirrorPad, tf.Slice)
def drop_op_that_keeps_shape(op: Operation, x: Value) -> Replacement:
    """These ops change no element unless they change the shape."""
    return x if x.has_shape_of(op.result) else None


@rules(tf.Squeeze, tf.ExpandDims)
def use_reshape(op: Operation, x: Value) -> Replacement:
    target = constant_target(op.result.shape)
    return None if target is None else tf.Reshape(x, target)


@rules(tf.Reshape)
def reshape_to_constant(op: Operation, x: Value, shape: Value) -> Replacement:
    """With one dynamic size, -1 stands for it and the shape arithmetic is not needed."""
    if shape.constant is not None and shape.element is I32 and shape.rank == 1:
        return None
    target = constant_target(op.result.shape)
    return None if target is None else tf.Reshape(x, target)


@rules(tf.Reshape(one_of(tf.Reshape, tf.Squeeze, tf.ExpandDims)().named("inner"), Val.shape))
def merge_reshapes(inner: Operation, shape: Value) -> Replacement:
    return tf.Reshape(inner.operands[0], shape)


@rules(tf.Transpose(tf.Transpose(Val.inner, Const.first), Const.second))
def merge_transposes(inner: Value, first: Dense, second: Dense) -> Replacement:
    return tf.Transpose(inner, first.array()[second.array()])


@rules(tf.Transpose(Val.x, Const.order))
def drop_transpose_that_moves_nothing(op: Operation, x: Value, order: Dense) -> Replacement:
    """Axes of size 1 can go anywhere without changing the order of the elements."""
    axes = [axis % order.size for axis in order.array().tolist()]
    if axes == sorted(axes):
        return x
    target = constant_target(op.result.shape)
    if x.shape is None or target is None:
        return None
    moved = [axis for axis in axes if x.shape[axis] != 1]
    return tf.Reshape(x, target) if moved == sorted(moved) else None
