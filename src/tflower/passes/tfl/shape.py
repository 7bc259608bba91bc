"""Removing reshapes, and the ops that amount to one."""

import math

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value, is_static
from tflower.ir.types import I32
from tflower.passes.constants import is_small
from tflower.passes.tfl.replacing import if_same_type, in_place_of
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)
rules = RuleSet(tfl.DIALECT)

_HIGHEST_COMMON_RANK = 6
"""Of a transpose that XNNPACK and older runtimes take."""


@canonical(tfl.reshape, opaque=True)
def drop_reshape_to_same_type(op: Operation, x: Value) -> Replacement:
    return if_same_type(op, x) if is_static(x.shape) and x.has_shape_of(op.result) else None


@canonical(tfl.reshape(tfl.reshape(Val.inner, Val.unused), Val.shape), opaque=True)
def merge_reshapes(op: Operation, inner: Value, shape: Value) -> Replacement:
    return in_place_of(op, tfl.reshape, inner, shape)


@canonical(tfl.reshape(Const.source, Val.shape))
def reshape_constant_to_its_result(op: Operation, x: Value, source: Dense) -> Replacement:
    """A static result tells the shape, even if the operand for it is not known."""
    shape = op.result.shape
    if not is_static(shape) or math.prod(shape) != source.size:
        return None
    if not (is_small(source) or x.has_one_use):
        return None
    return tfl.DIALECT.make_constant(source.reshape(shape))


@canonical(tfl.squeeze, opaque=True)
def drop_squeeze_of_no_axis(op: Operation, x: Value) -> Replacement:
    return if_same_type(op, x) if x.rank is not None and x.rank == op.result.rank else None


@canonical(tfl.broadcast_to, opaque=True)
def broadcast_of_no_element_as_reshape(op: Operation, x: Value, shape: Value) -> Replacement:
    """Not in front of ops that broadcast by themselves, where it can go altogether."""
    if all(u.definition.semantics.elementwise and len(u.operands) > 1 for u in op.result.users):
        return None
    before, after = x.shape, op.result.shape
    if not (is_static(before) and is_static(after)) or math.prod(before) != math.prod(after):
        return None
    sizes = shape if shape.element is I32 else tfl.cast(shape, element=I32)
    return in_place_of(op, tfl.reshape, x, sizes)


@canonical(tfl.transpose(Val.x, Const.order), opaque=True)
def drop_transpose_in_order(op: Operation, x: Value, order: Dense) -> Replacement:
    if not is_small(order):
        return None
    axes = [axis % order.size for axis in order.array().tolist()]
    return if_same_type(op, x) if axes == sorted(axes) else None


@canonical(tfl.transpose(Val.x, Const.order))
def transpose_without_axes_of_one(op: Operation, x: Value, order: Dense) -> Replacement:
    shape = x.shape
    if not (is_static(shape) and is_small(order)) or len(shape) <= _HIGHEST_COMMON_RANK:
        return None
    kept = [axis for axis, size in enumerate(shape) if size != 1]
    if not 0 < len(kept) <= _HIGHEST_COMMON_RANK:
        return None
    axes = [axis % len(shape) for axis in order.array().tolist()]
    squeezed = tfl.reshape(x, [shape[axis] for axis in kept])
    moved = tfl.transpose(squeezed, [kept.index(axis) for axis in axes if axis in kept])
    return tfl.reshape(moved, [shape[axis] for axis in axes])


@rules(tfl.reshape)
def drop_reshape_to_same_shape(op: Operation, x: Value) -> Replacement:
    return x if x.has_shape_of(op.result) else None


@rules(
    tfl.fully_connected(tfl.reshape(Val.source, Val.unused), Const.w, Val.bias, keep_num_dims=False)
)
def let_fully_connected_flatten(op: Operation, source: Value, w: Dense, bias: Value) -> Replacement:
    """The op cuts its input into rows itself."""
    if not source.shape or len(source.shape) < 2:
        return None
    return op.rebuild(source, w, bias)


@rules(
    tfl.reshape(tfl.fully_connected(Val.source, Const.w, Val.bias).once().named("dense"), Val.shape)
)
def let_fully_connected_keep_axes(
    op: Operation, dense: Operation, source: Value, w: Dense, bias: Value
) -> Replacement:
    outputs, inputs = w.shape
    if not source.shape or op.result.shape != (*source.shape[:-1], outputs):
        return None
    return (
        dense.rebuild(source, w, bias, keep_num_dims=True) if source.shape[-1] == inputs else None
    )
