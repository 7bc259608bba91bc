"""Removing slices that take or replace everything, and narrowing the bounds of the others."""

from tflower.dialects import func, tfl
from tflower.dialects.tfl.scatter import dynamic_update_slice
from tflower.ir import Operation, Value, is_static
from tflower.ir.types import I64
from tflower.passes.constants import as_i32
from tflower.passes.tfl.replacing import if_same_type, in_place_of
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)


def _keeps_shape(op: Operation, x: Value) -> bool:
    return is_static(x.shape) and x.has_shape_of(op.result)


@canonical(tfl.slice_, opaque=True)
def drop_whole_slice(op: Operation, x: Value) -> Replacement:
    return if_same_type(op, x) if _keeps_shape(op, x) else None


@canonical(tfl.slice_, opaque=True)
def narrow_slice_bounds(op: Operation, x: Value, begin: Value, size: Value) -> Replacement:
    """Both or neither, because the kernel reads them as one type."""
    if I64 not in (begin.element, size.element):
        return None
    starts, sizes = as_i32(begin), as_i32(size)
    if starts is None or sizes is None:
        return None
    return in_place_of(op, tfl.slice_, x, starts, sizes)


@canonical(tfl.strided_slice, opaque=True)
def drop_whole_strided_slice(op: Operation, x: Value, strides: Value) -> Replacement:
    """The result's own shape is no proof, since text may declare one that it does not have."""
    paces = strides.ints()
    if paces is None or set(paces) - {1} or op.attrs["offset"] or not _keeps_shape(op, x):
        return None
    return if_same_type(op, x) if op.rebuild(*op.operands).has_shape_of(x) else None


@canonical(dynamic_update_slice, opaque=True)
def use_update_of_everything(op: Operation, x: Value, update: Value) -> Replacement:
    """Not from an input to an output, which is how a model says that the two may share memory."""
    is_returned = any(user.definition is func.return_ for user in op.result.users)
    if (x.op is None and is_returned) or not _keeps_shape(op, update):
        return None
    return if_same_type(op, update) if x.has_shape_of(update) else None
