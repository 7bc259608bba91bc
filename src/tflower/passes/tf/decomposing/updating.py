"""Updates of slices and rows, in simpler `tf` ops."""

from functools import reduce
from typing import NamedTuple

from tflower.dialects import tf
from tflower.dialects.tf.sizes import (
    RunTimeSize,
    as_value,
    clamped_to_i32,
    ranked_shape,
    reshape_to,
    sizes_of,
    vector_of,
)
from tflower.ir import Operation, Value
from tflower.kernels.slicing import SliceStep, slice_steps
from tflower.passes.tf.positions import clipped, count_up_to, one_longer
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)

_SCATTERS = {
    tf.InplaceAdd: tf.TensorScatterAdd,
    tf.InplaceSub: tf.TensorScatterSub,
    tf.InplaceUpdate: tf.TensorScatterUpdate,
}
_LONGEST_STRIDE = 2**30


@rules(*_SCATTERS)
def scatter_wrapped_rows(op: Operation, x: Value, rows: Value, updates: Value) -> Replacement:
    positions = tf.ExpandDims(tf.FloorMod(rows, sizes_of(x)[0]), 1)
    return _SCATTERS[op.definition](x, positions, updates)


class _Span(NamedTuple):
    """What a slice takes of one axis. If the stride is negative, the ends count from the back."""

    start: Value
    stop: Value
    stride: int


def _span(op: Operation, step: SliceStep, size: Value) -> _Span:
    if step.position is None:
        return _Span(as_value(0), size, 1)
    strides = op.operands[3].entries()
    given = strides[step.position] if strides else None
    if not isinstance(given, int):
        raise Unsupported("its stride is not a constant")
    stride = max(-_LONGEST_STRIDE, min(given, _LONGEST_STRIDE))

    def inside(bounds: Value) -> Value:
        at = tf.GatherV2(clamped_to_i32(bounds), step.position, 0)
        at = at if stride > 0 else as_value(-1) - at
        return tf.SelectV2(tf.Less(at, 0), tf.Maximum(at + size, 0), tf.Minimum(at, size))

    start, stop = map(inside, op.operands[1:3])
    if step.shrink:
        return _Span(start, start + 1, 1)
    return _Span(as_value(0) if step.from_start else start, size if step.to_end else stop, stride)


def _with_axes_of_input(steps: list[SliceStep], sizes: list[RunTimeSize]) -> list[RunTimeSize]:
    """Sizes that broadcast to the slice's, with its shrunk axes and without its new ones."""
    rank = sum(step.new_axis or not step.shrink for step in steps)
    given = iter([*[1] * rank, *sizes][len(sizes) :])
    every = [next(given) if step.new_axis or not step.shrink else 1 for step in steps]
    return [size for size, step in zip(every, steps, strict=True) if not step.new_axis]


def _select_spread_update(x: Value, update: Value, spans: dict[int, _Span]) -> Value:
    """No shape here depends on where the slice lies."""
    sizes, masks = sizes_of(x), []
    for axis, (start, stop, stride) in spans.items():
        places = count_up_to(sizes[axis])
        places = places if stride > 0 else as_value(sizes[axis]) - 1 - places
        is_taken = tf.LogicalAnd(tf.GreaterEqual(places, start), tf.Less(places, stop))
        turns = places - start
        if abs(stride) > 1:
            is_taken = tf.LogicalAnd(is_taken, tf.Equal(tf.FloorMod(turns, abs(stride)), 0))
            turns = tf.FloorDiv(turns, abs(stride))
        masks.append(reshape_to(is_taken, [sizes[axis], *[1] * (len(sizes) - axis - 1)]))
        length = sizes_of(update)[axis]
        if isinstance(length, Value):  # It may be 0, which would leave nothing to gather.
            update = one_longer(update, axis)
        if length != 1:
            update = tf.GatherV2(update, clipped(turns, length), axis)
    return tf.SelectV2(reduce(tf.LogicalAnd, masks), update, x)


@rules(tf.TensorStridedSliceUpdate)
def write_the_slice(op: Operation, x: Value, begin: Value, update: Value) -> Replacement:
    starts, sizes = begin.entries(), sizes_of(x)
    if starts is None:
        raise Unsupported("the number of its indices is not known")
    if 0 in ranked_shape(update):
        return x
    steps = slice_steps(len(sizes), len(starts), **op.attrs)
    axes = [step for step in steps if not step.new_axis]
    spans = [_span(op, step, as_value(size)) for step, size in zip(axes, sizes, strict=True)]
    update = reshape_to(update, _with_axes_of_input(steps, sizes_of(update)))
    partial = {
        axis: span
        for axis, (step, span) in enumerate(zip(axes, spans, strict=True))
        if step.shrink or span.stride != 1 or not (step.from_start and step.to_end)
    }
    taken = _with_axes_of_input(steps, sizes_of(tf.StridedSlice(*op.operands[:4], **op.attrs)))
    if not all(span.stride == 1 and isinstance(taken[axis], int) for axis, span in partial.items()):
        return _select_spread_update(x, update, partial)
    block = [taken[axis] if axis in partial else size for axis, size in enumerate(sizes)]
    corner = vector_of([span.start for span in spans])
    return tf.XlaDynamicUpdateSlice(x, tf.BroadcastTo(update, vector_of(block)), corner)
