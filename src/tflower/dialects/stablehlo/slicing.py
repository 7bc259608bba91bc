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
    sizes_or_indices_in,
)
from tflower.dialects.stablehlo.dimensions import GatherDimensions, ScatterDimensions
from tflower.ir import UNKNOWN, Array, Inferred, InvalidOp, Semantics, Shape, Size, Value
from tflower.ir.sizes import ceil_div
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

_Indexing = GatherDimensions | ScatterDimensions
"""They have the same fields in the same order, under other names."""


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
    return x.element, _sliced_shape(shape_of(x), *map(sizes_or_indices_in, bounds, _BOUNDS))


def _slice(x: Array, *bounds: tuple[int, ...]) -> Any:
    _sliced_shape(x.shape, *bounds)
    index: Any = (*map(slice, *bounds), ...)
    return x[index]


def check_slice_sizes(shape: Shape, slice_sizes: Shape) -> None:
    check_length(slice_sizes, len(shape), "slice_sizes")
    for size, taken in zip(shape, slice_sizes, strict=True):
        if _exceeds(0, taken) or _exceeds(taken, size):
            raise InvalidOp(f"cannot take {taken} elements from a size of {size}")


def check_starts(x: Value, starts: Sequence[Value]) -> None:
    check_length(starts, len(shape_of(x)), "list of starts")
    for start in starts:
        index_entries(start)
        of_rank(start, 0, "start")
        same_element(starts[0], start)


def clamped_corner(
    shape: Sequence[int], starts: Sequence[Array], sizes: Sequence[int]
) -> list[int]:
    check_slice_sizes(tuple(shape), tuple(sizes))
    axes = zip(starts, shape, sizes, strict=True)
    return [min(max(start.item(), 0), size - taken) for start, size, taken in axes]


@if_ranked
def _infer_dynamic_slice(x: Value, *starts: Value, slice_sizes: Shape) -> Inferred:
    check_starts(x, starts)
    check_slice_sizes(shape_of(x), slice_sizes)
    return x.element, slice_sizes


def _dynamic_slice(x: Array, *starts: Array, slice_sizes: tuple[int, ...]) -> Any:
    corner = clamped_corner(x.shape, starts, slice_sizes)
    limits = [start + taken for start, taken in zip(corner, slice_sizes, strict=True)]
    return _slice(x, tuple(corner), tuple(limits), (1,) * x.ndim)


def window_axes(rank: int, dims: _Indexing) -> list[int]:
    """The operand's axes that each slice keeps."""
    _, collapsed, batching, *_ = vars(dims).values()
    return [axis for axis in range(rank) if axis not in collapsed + batching]


def gathered_shape(x: Shape, starts: Shape, slice_sizes: Shape, dims: _Indexing) -> Shape:
    offsets, collapsed, batching, partners, indexed, vector = vars(dims).values()
    of_offsets, of_collapsed, of_batching, of_partners, of_indexed, _ = vars(dims)
    check_axes([vector], len(starts) + 1, "index_vector_dim")
    if isinstance(length := (*starts, 1)[vector], int):
        check_length(indexed, length, of_indexed)
    check_axes(indexed + batching, len(x), f"{of_indexed} and {of_batching}")
    check_axes(collapsed + batching, len(x), f"{of_collapsed} and {of_batching}")
    for role in (of_offsets, of_collapsed, of_batching):
        axes = list(getattr(dims, role))
        require(axes == sorted(axes), f"its {role} {axes} must be sorted")
    kept = window_axes(len(x), dims)
    check_length(offsets, len(kept), of_offsets)
    check_slice_sizes(x, slice_sizes)
    for axis in collapsed + batching:
        if _exceeds(slice_sizes[axis], 1):
            raise InvalidOp(f"its slices must have size 1 at axis {axis}, not {slice_sizes[axis]}")
    check_length(partners, len(batching), of_partners)
    check_axes(partners, len(starts), of_partners)
    require(vector not in partners, f"its index_vector_dim {vector} must not be a batching axis")
    for axis, partner in zip(batching, partners, strict=True):
        equal_size(x[axis], starts[partner], "the sizes of its batching axes")
    shape = list(with_size(starts, vector))
    check_axes(offsets, len(shape) + len(kept), of_offsets)
    for place, axis in zip(offsets, kept, strict=True):
        shape.insert(place, slice_sizes[axis])
    return as_shape(shape)


def slice_coordinates(
    x: Sequence[int], starts: Array, sizes: Sequence[int], dims: _Indexing, shape: Sequence[int]
) -> tuple[list[Any], Any]:
    """The operand's index for each gathered element, and whether its slice needed no clamping."""
    offsets, _, batching, partners, indexed, vector = vars(dims).values()
    corners = np.moveaxis(starts if vector < starts.ndim else starts[..., None], vector, 0)
    grid = np.indices(shape, sparse=True)
    batch_axes = [axis for axis in range(len(shape)) if axis not in offsets]
    index: list[Any] = [np.zeros((), int)] * len(x)
    is_inside: Any = True
    for axis, corner in zip(indexed, corners, strict=True):
        wanted = np.expand_dims(corner.astype(float), offsets)
        index[axis] = np.clip(wanted, 0, x[axis] - sizes[axis]).astype(int)
        is_inside = is_inside & (index[axis] == wanted)
    for axis, partner in zip(batching, partners, strict=True):
        index[axis] = grid[batch_axes[partner - (partner > vector)]]
    for axis, place in zip(window_axes(len(x), dims), offsets, strict=True):
        index[axis] = index[axis] + grid[place]
    return index, is_inside


@if_ranked
def _infer_gather(
    x: Value, starts: Value, slice_sizes: Shape, dimension_numbers: GatherDimensions, **_: bool
) -> Inferred:
    index_entries(starts)
    return x.element, gathered_shape(shape_of(x), shape_of(starts), slice_sizes, dimension_numbers)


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
    shape: Any = gathered_shape(x.shape, starts.shape, slice_sizes, dimension_numbers)
    if 0 in shape:
        return np.zeros(shape, x.dtype)
    require(0 not in slice_sizes, "cannot take an element from an empty slice")
    index, _inside = slice_coordinates(x.shape, starts, slice_sizes, dimension_numbers, shape)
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
