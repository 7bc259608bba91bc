"""Ops that select some of a tensor's elements. Run-time starts are clamped to fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.dialect import (
    check_axes,
    check_length,
    declare,
    if_ranked,
    shape_of,
    sizes_in,
)
from tflower.dialects.stablehlo.dimensions import GatherDimensions
from tflower.ir import UNKNOWN, Array, Inferred, InvalidOp, Semantics, Shape, Size, Value
from tflower.ir.sizes import ceil_div, differ
from tflower.kernels.checks import (
    as_shape,
    equal_size,
    index_entries,
    of_rank,
    require,
    same_element,
    with_size,
)

_BOUNDS = ("start_indices", "limit_indices", "strides")


def _exceeds(a: Size, b: Size) -> bool:
    return isinstance(a, int) and isinstance(b, int) and a > b


def _sliced_shape(shape: Shape, starts: Shape, limits: Shape, strides: Shape) -> Shape:
    for role, bounds in zip(_BOUNDS, (starts, limits, strides), strict=True):
        check_length(bounds, len(shape), role)
    sizes = []
    for size, start, limit, stride in zip(shape, starts, limits, strides, strict=True):
        if any(map(_exceeds, (0, start, limit, 1), (start, limit, size, stride))):
            raise InvalidOp(f"cannot take {start}:{limit}:{stride} from a size of {size}")
        sizes.append(ceil_div(limit - start, stride) if isinstance(stride, int) else UNKNOWN)
    return tuple(sizes)


@if_ranked
def _infer_slice(x: Value, **bounds: Shape) -> Inferred:
    return x.element, _sliced_shape(shape_of(x), *map(bounds.__getitem__, _BOUNDS))


@if_ranked
def _infer_real_dynamic_slice(x: Value, *bounds: Value) -> Inferred:
    return x.element, _sliced_shape(shape_of(x), *map(sizes_in, bounds, _BOUNDS))


def _slice(x: Array, *bounds: tuple[int, ...]) -> Any:
    _sliced_shape(x.shape, *bounds)
    index: Any = (*map(slice, *bounds), ...)
    return x[index]


def _check_slice_sizes(shape: Shape, slice_sizes: Shape) -> None:
    check_length(slice_sizes, len(shape), "slice_sizes")
    for size, taken in zip(shape, slice_sizes, strict=True):
        if _exceeds(0, taken) or _exceeds(taken, size):
            raise InvalidOp(f"cannot take {taken} elements from a size of {size}")


@if_ranked
def _infer_dynamic_slice(x: Value, *starts: Value, slice_sizes: Shape) -> Inferred:
    check_length(starts, len(shape_of(x)), "list of starts")
    _check_slice_sizes(shape_of(x), slice_sizes)
    for start in starts:
        index_entries(start)
        of_rank(start, 0, "start")
        same_element(starts[0], start)
    return x.element, slice_sizes


def _dynamic_slice(x: Array, *starts: Array, slice_sizes: tuple[int, ...]) -> Any:
    axes = zip(starts, x.shape, slice_sizes, strict=True)
    corner = [min(max(start.item(), 0), size - taken) for start, size, taken in axes]
    limits = [start + taken for start, taken in zip(corner, slice_sizes, strict=True)]
    return _slice(x, tuple(corner), tuple(limits), (1,) * x.ndim)


def _offset_axes(rank: int, numbers: GatherDimensions) -> list[int]:
    """The operand's axes that each slice keeps."""
    dropped = numbers.collapsed_slice_dims + numbers.operand_batching_dims
    return [axis for axis in range(rank) if axis not in dropped]


def _check_sorted(axes: Sequence[int], role: str) -> None:
    require(list(axes) == sorted(axes), f"its {role} {list(axes)} must be sorted")


def _gathered_shape(x: Shape, starts: Shape, slice_sizes: Shape, dims: GatherDimensions) -> Shape:
    vector, batching = dims.index_vector_dim, dims.operand_batching_dims
    check_axes([vector], len(starts) + 1, "index_vector_dim")
    if differ((*starts, 1)[vector], len(dims.start_index_map)):
        raise InvalidOp(f"its start_index_map must have {(*starts, 1)[vector]} entries")
    check_axes(dims.start_index_map + batching, len(x), "start_index_map and batching axes")
    check_axes(dims.collapsed_slice_dims + batching, len(x), "collapsed and batching axes")
    for role in ("offset_dims", "collapsed_slice_dims", "operand_batching_dims"):
        _check_sorted(getattr(dims, role), role)
    _check_slice_sizes(x, slice_sizes)
    for axis in dims.collapsed_slice_dims + batching:
        require(not _exceeds(slice_sizes[axis], 1), f"its slices must have size 1 at axis {axis}")
    partners = dims.start_indices_batching_dims
    check_length(partners, len(batching), "start_indices_batching_dims")
    check_axes(partners, len(starts), "start_indices_batching_dims")
    require(vector not in partners, "its index_vector_dim must not be a batching axis")
    for axis, partner in zip(batching, partners, strict=True):
        equal_size(x[axis], starts[partner], "the sizes of its batching axes")
    shape, offsets = list(with_size(starts, vector)), _offset_axes(len(x), dims)
    check_length(dims.offset_dims, len(offsets), "offset_dims")
    check_axes(dims.offset_dims, len(shape) + len(offsets), "offset_dims")
    for place, axis in zip(dims.offset_dims, offsets, strict=True):
        shape.insert(place, slice_sizes[axis])
    return as_shape(shape)


@if_ranked
def _infer_gather(
    x: Value, starts: Value, slice_sizes: Shape, dimension_numbers: GatherDimensions, **_: bool
) -> Inferred:
    index_entries(starts)
    return x.element, _gathered_shape(shape_of(x), shape_of(starts), slice_sizes, dimension_numbers)


@if_ranked
def _infer_dynamic_gather(x: Value, starts: Value, sizes: Value, **attrs: Any) -> Inferred:
    return _infer_gather(x, starts, slice_sizes=sizes_in(sizes, "slice_sizes"), **attrs)


def _gather(
    x: Array,
    starts: Array,
    slice_sizes: tuple[int, ...],
    dimension_numbers: GatherDimensions,
    **_: bool,
) -> Any:
    dims, vector = dimension_numbers, dimension_numbers.index_vector_dim
    shape: Any = _gathered_shape(x.shape, starts.shape, slice_sizes, dims)
    coordinates = np.moveaxis(starts if vector < starts.ndim else starts[..., None], vector, 0)
    grid = np.indices(shape, sparse=True)
    batch_axes = [axis for axis in range(len(shape)) if axis not in dims.offset_dims]
    index: list[Any] = [np.zeros((), int)] * x.ndim
    for axis, corner in zip(dims.start_index_map, coordinates, strict=True):
        inside = np.clip(corner.astype(float), 0, x.shape[axis] - slice_sizes[axis])
        index[axis] = np.expand_dims(inside.astype(int), dims.offset_dims)
    pairs = zip(dims.operand_batching_dims, dims.start_indices_batching_dims, strict=True)
    for axis, partner in pairs:
        index[axis] = grid[batch_axes[partner - (partner > vector)]]
    for axis, place in zip(_offset_axes(x.ndim, dims), dims.offset_dims, strict=True):
        index[axis] = index[axis] + grid[place]
    return np.broadcast_to(x[tuple(index)], shape)


slice_ = declare(
    "slice",
    "x",
    Semantics(
        _infer_slice,
        lambda x, **bounds: _slice(x, *map(bounds.__getitem__, _BOUNDS)),
        size_operands=slice(1),
    ),
    start_indices=tuple,
    limit_indices=tuple,
    strides=tuple,
)
real_dynamic_slice = declare(
    "real_dynamic_slice",
    "x starts limits strides",
    Semantics(
        _infer_real_dynamic_slice, lambda x, *bounds: _slice(x, *(b.tolist() for b in bounds))
    ),
)
dynamic_slice = declare(
    "dynamic_slice",
    "x starts*",
    Semantics(_infer_dynamic_slice, _dynamic_slice, size_operands=slice(1)),
    slice_sizes=tuple,
)
gather = declare(
    "gather",
    "x starts",
    Semantics(_infer_gather, _gather, size_operands=slice(1)),
    dimension_numbers=GatherDimensions,
    slice_sizes=tuple,
    indices_are_sorted=False,
)
dynamic_gather = declare(
    "dynamic_gather",
    "x starts sizes",
    Semantics(
        _infer_dynamic_gather,
        lambda x, starts, sizes, **attrs: _gather(x, starts, tuple(sizes.tolist()), **attrs),
    ),
    dimension_numbers=GatherDimensions,
    indices_are_sorted=False,
)
