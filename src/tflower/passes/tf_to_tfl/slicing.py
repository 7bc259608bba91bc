"""Lowering ops that select some of a tensor's elements."""

import itertools
from collections.abc import Iterable

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import clamped_to_i32, constant_target, ranked_shape
from tflower.dialects.tfl.runtime import reaches_before
from tflower.ir import Operation, Value, dense
from tflower.kernels.slicing import SliceStep, slice_steps
from tflower.passes.tf_to_tfl.direct import build_builtin, lower_directly
from tflower.passes.tf_to_tfl.joining import constant_axis
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

_SHORT_BOUNDS_SINCE = "2.5"
_ELLIPSIS_SINCE = "2.6"


def _steps(op: Operation) -> list[SliceStep]:
    x, begin, *_ = op.operands
    starts = begin.entries()
    if starts is None:
        raise Unsupported("the number of its indices is not known")
    return slice_steps(len(ranked_shape(x)), len(starts), **op.attrs)


def mask_of(bits: Iterable[int]) -> int:
    return sum(bit << place for place, bit in enumerate(bits))


def _plain_masks(axes: list[SliceStep]) -> dict[str, int]:
    return {
        "begin_mask": mask_of(step.from_start and not step.shrink for step in axes),
        "end_mask": mask_of(step.to_end and not step.shrink for step in axes),
        "ellipsis_mask": 0,
        "new_axis_mask": 0,
        "shrink_axis_mask": mask_of(step.shrink for step in axes),
    }


def is_spelled_out(op: Operation) -> bool:
    axes = [step for step in _steps(op) if not step.new_axis]
    return _plain_masks(axes) == op.attrs and op.operands[1].shape == (len(axes),)


def _may_stay_short(op: Operation) -> bool:
    """The kernel fills in whole axes by itself, which saves ops on bounds from the run."""
    attrs, steps = op.attrs, _steps(op)
    is_plain = not (attrs["ellipsis_mask"] or attrs["new_axis_mask"])
    if reaches_before(_SHORT_BOUNDS_SINCE if is_plain else _ELLIPSIS_SINCE):
        return False
    if all(bound.ints() is not None for bound in op.operands[1:]):
        return False
    # To the kernel, an ellipsis stands for at least one axis.
    if attrs["ellipsis_mask"] and SliceStep(None) not in steps:
        return False
    count = len(op.operands[1].entries() or ())
    has_stray_bits = any(mask >> count for mask in attrs.values())
    is_ambiguous = any(s.shrink and (s.new_axis or s.from_start or s.to_end) for s in steps)
    return not (has_stray_bits or is_ambiguous) and len(steps) <= tfl.strided_slice.max_rank


@prepare(tf.StridedSlice)
def whole_slice_as_reshape(op: Operation, x: Value, strides: Value) -> Replacement:
    """A slice that keeps every element, in order, only adds or drops axes of size 1."""
    paces, shape = strides.ints(), op.result.shape
    if x.shape is None or shape is None or paces is None or min(paces, default=1) < 1:
        return None
    if shape == x.shape and not op.attrs["new_axis_mask"]:
        return x
    sizes_before, sizes_after = iter(x.shape), iter(shape)
    for step in _steps(op):
        before = 1 if step.new_axis else next(sizes_before)
        if before != (1 if step.shrink and not step.new_axis else next(sizes_after)):
            return None
    target = constant_target(shape)
    return None if target is None else tf.Reshape(x, target)


@prepare(tf.StridedSlice)
def spell_out_slice(
    op: Operation, x: Value, begin: Value, end: Value, strides: Value
) -> Replacement:
    """One index for each axis, and no mask on a shrunk one: the form all runtimes agree on."""
    steps = _steps(op)
    axes = [step for step in steps if not step.new_axis]
    if is_spelled_out(op) or _may_stay_short(op):
        return None
    # An axis that is taken whole reads a 1 appended here; its masks hide all but the stride.
    count = len(begin.entries() or ())
    appended = itertools.count(count)
    places = [next(appended) if step.position is None else step.position for step in axes]
    ones = [1] * (next(appended) - count)
    bounds = [
        tf.Gather(tf.ConcatV2(given, dense(ones, given.element), 0), places)
        for given in (begin, end, strides)
    ]
    result = tf.StridedSlice(x, *bounds, **_plain_masks(axes)) if axes else x
    kept = [step for step in steps if step.new_axis or not step.shrink]
    for axis, step in enumerate(kept):
        if step.new_axis:
            result = tf.ExpandDims(result, axis)
    return result


@prepare(tf.StridedSlice)
def keep_empty_slice_from_xnnpack(
    op: Operation, x: Value, end: Value, strides: Value, end_mask: int, shrink_axis_mask: int
) -> Replacement:
    """XNNPACK reads an end of 0 as the end of the axis, but leaves other strides than 1 alone."""
    stops, paces = end.entries(), strides.entries()
    if stops is None or paces is None or set(paces) != {1}:
        return None
    ignored = end_mask | shrink_axis_mask | op.attrs["ellipsis_mask"] | op.attrs["new_axis_mask"]
    at_zero = [stop == 0 and not ignored >> axis & 1 for axis, stop in enumerate(stops)]
    if not any(at_zero):
        return None
    return op.rebuild(*op.operands[:3], dense([1 + empty for empty in at_zero], strides.element))


@legalize(tf.StridedSlice)
def lower_strided_slice(op: Operation, x: Value, begin: Value) -> Replacement:
    if begin.entries() is None or x.shape is None:
        return None
    return tfl.strided_slice(x, *map(clamped_to_i32, op.operands[1:]), **op.attrs)


@legalize(tf.GatherV2)
def lower_gather(params: Value, positions: Value, axis: Value, batch_dims: int) -> Replacement:
    at = constant_axis(axis) % params.rank if params.rank else constant_axis(axis)
    batch = batch_dims + len(ranked_shape(positions)) if batch_dims < 0 else batch_dims
    return build_builtin(tfl.gather, params, positions, axis=at, batch_dims=batch).results


lower_directly(legalize, {tf.Slice: tfl.slice_, tf.GatherNd: tfl.gather_nd})
