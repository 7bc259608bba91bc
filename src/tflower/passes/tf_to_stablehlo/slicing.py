"""Lowering ops that select some of a tensor's elements."""

from tflower.dialects import stablehlo, tf
from tflower.ir import UNKNOWN, Operation, Value
from tflower.ir.types import I32, bits_of
from tflower.kernels.slicing import SliceStep, slice_steps
from tflower.passes.stablehlo.building import gather, reshape, sliced, window
from tflower.passes.stablehlo.sizes import (
    Extent,
    converted,
    entries_of,
    extents_of,
    if_negative,
    least,
    most,
)
from tflower.passes.stablehlo.target import DATA_DEPENDENT, UNLESS_SIZES
from tflower.passes.tf_to_stablehlo.shape import constant_axes
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


@legalize(tf.Slice)
def lower_slice(x: Value, begin: Value, size: Value) -> Replacement:
    starts = entries_of(begin)
    axes = zip(extents_of(x), starts, entries_of(size), size.entries() or (), strict=True)
    lengths = [
        if_negative(length, whole - start, length) if known is UNKNOWN or known == -1 else length
        for whole, start, length, known in axes
    ]
    return window(x, starts, lengths)


def _inside(position: Extent, size: Extent) -> Extent:
    """As Python reads a bound of a slice that runs forwards."""
    if position == 0:
        return 0
    return if_negative(position, most(position + size, 0), least(position, size))


def _forward_range(
    step: SliceStep, size: Extent, begin: Extent, end: Extent, is_backwards: bool
) -> tuple[Extent, Extent]:
    """A slice that runs backwards runs forwards on the reversed axis, where i is at -1 - i."""
    if is_backwards:
        begin, end = -1 - begin, -1 - end
    start = 0 if step.from_start else _inside(begin, size)
    return start, size if step.to_end else most(_inside(end, size), start)


@legalize(tf.StridedSlice)
def lower_strided_slice(op: Operation, x: Value, strides: Value) -> Replacement:
    begin, end, paces = map(entries_of, op.operands[1:])
    steps = slice_steps(x.rank or 0, len(begin), **op.attrs)
    sizes = extents_of(x)
    corner: list[Extent] = [0] * len(sizes)
    bounds: list[tuple[Extent, Extent, Extent]] = []
    backwards = []
    for axis, step in enumerate(step for step in steps if not step.new_axis):
        size, at = sizes[axis], step.position
        if at is None:
            bounds.append((0, size, 1))
        elif step.shrink:
            corner[axis], sizes[axis] = if_negative(begin[at], begin[at] + size, begin[at]), 1
            bounds.append((0, 1, 1))
        elif (strides.entries() or ())[at] is UNKNOWN:
            raise Unsupported(f"its stride is not a constant, so {DATA_DEPENDENT}{UNLESS_SIZES}")
        else:
            pace = paces[at]
            if is_backwards := isinstance(pace, int) and pace < 0:
                backwards.append(axis)
            ends = _forward_range(step, size, begin[at], end[at], is_backwards)
            bounds.append((*ends, 0 - pace if is_backwards else pace))
    if any(step.shrink and not step.new_axis for step in steps):
        x = window(x, corner, sizes)
    if backwards:
        x = stablehlo.reverse(x, dimensions=tuple(backwards))
    if any(not (s.position is None or s.new_axis or s.shrink) for s in steps):
        x = sliced(x, *zip(*bounds, strict=True))
    return _with_axes_of(steps, x)


def _with_axes_of(steps: list[SliceStep], x: Value) -> Value:
    if not any(step.new_axis or step.shrink for step in steps):
        return x
    taken = iter(extents_of(x))
    sizes = [(1, True) if step.new_axis else (next(taken), not step.shrink) for step in steps]
    return reshape(x, [size for size, is_kept in sizes if is_kept])


def _as_indices(positions: Value) -> Value:
    """XLA compares indices with sizes in the indices' own type."""
    return converted(positions, I32) if bits_of(positions.element) < 32 else positions


@legalize(tf.GatherV2)
def lower_gather(params: Value, positions: Value, axis: Value, batch_dims: int) -> Replacement:
    rank, depth = params.rank or 0, positions.rank or 0
    (at,) = constant_axes(axis, rank)
    batch = batch_dims + depth * (batch_dims < 0)
    after = at + depth - batch
    dims = stablehlo.GatherDimensions(
        offset_dims=(*range(batch, at), *range(after, after + rank - at - 1)),
        collapsed_slice_dims=(at,),
        operand_batching_dims=tuple(range(batch)),
        start_indices_batching_dims=tuple(range(batch)),
        start_index_map=(at,),
        index_vector_dim=depth,
    )
    return gather(params, _as_indices(positions), dims)


@legalize(tf.GatherNd)
def lower_gather_nd(params: Value, positions: Value) -> Replacement:
    *outer, depth = extents_of(positions)
    if not isinstance(depth, int):
        raise Unsupported("the number of coordinates in each of its indices is not static")
    dims = stablehlo.GatherDimensions(
        offset_dims=tuple(range(len(outer), len(outer) + (params.rank or 0) - depth)),
        collapsed_slice_dims=tuple(range(depth)),
        start_index_map=tuple(range(depth)),
        index_vector_dim=len(outer),
    )
    return gather(params, _as_indices(positions), dims)
