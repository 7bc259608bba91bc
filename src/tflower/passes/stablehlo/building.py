"""Building an op in its static form where the sizes are known, and else in its dynamic one."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from tflower.dialects import stablehlo
from tflower.ir import Dense, ElementType, OpDef, Region, Size, TensorType, Value, dense, is_static
from tflower.passes.stablehlo.sizes import (
    Extent,
    are_known,
    as_scalar,
    broadcast_size,
    extents_of,
    least,
    packed,
    scalar,
)
from tflower.rewrite.folding import MOST_ELEMENTS

Extents = Sequence[Extent]


def reshape(x: Value, sizes: Extents) -> Value:
    if is_static(x.shape) and are_known(sizes):
        return x if x.shape == tuple(sizes) else stablehlo.reshape(x, shape=tuple(sizes))
    return stablehlo.dynamic_reshape(x, packed(sizes))


def transpose(x: Value, order: Sequence[int]) -> Value:
    return x if list(order) == sorted(order) else stablehlo.transpose(x, permutation=tuple(order))


def broadcast(x: Value, sizes: Extents, axes: Sequence[int] | None = None) -> Value:
    """By default, the axes of `x` become the last ones."""
    axes = tuple(range(len(sizes) - (x.rank or 0), len(sizes)) if axes is None else axes)
    if is_static(x.shape) and are_known(sizes):
        if x.shape == tuple(sizes) and list(axes) == sorted(axes):
            return x
        return stablehlo.broadcast_in_dim(x, broadcast_dimensions=axes, shape=tuple(sizes))
    return stablehlo.dynamic_broadcast_in_dim(x, packed(sizes), broadcast_dimensions=axes)


def common_size(choices: Sequence[tuple[Size, Extent]]) -> Extent:
    """What sizes broadcast to, given each as it is known now and as it will be at run time."""
    return reduce(broadcast_size, dict(choices).values())


def broadcast_together(*values: Value) -> list[Value]:
    """As numpy does. Those that provably have the common shape are left as they are."""
    if all(value.shape == values[0].shape for value in values):
        return list(values)
    rank = max(value.rank or 0 for value in values)
    shapes = [(1,) * (rank - len(value.shape or ())) + (value.shape or ()) for value in values]
    extents = [[1] * (rank - (value.rank or 0)) + extents_of(value) for value in values]
    axes = list(zip(zip(*shapes, strict=True), zip(*extents, strict=True), strict=True))
    sizes = [common_size(list(zip(*axis, strict=True))) for axis in axes]

    def is_whole(value: Value) -> bool:
        return value.rank == rank and all(
            own == size if isinstance(size, int) else set(known) <= {own, 1} and own != 1
            for own, size, (known, _) in zip(value.shape or (), sizes, axes, strict=True)
        )

    return [value if is_whole(value) else broadcast(value, sizes) for value in values]


def splat_like(x: Value, number: float) -> Value:
    if is_static(x.shape) and math.prod(x.shape) <= MOST_ELEMENTS:
        return scalar(np.broadcast_to(dense(number, x.element).array(), x.shape), x.element)
    return broadcast(scalar(number, x.element), extents_of(x))


def iota(element: ElementType, sizes: Extents, axis: int = 0) -> Value:
    if are_known(sizes):
        return stablehlo.iota(iota_dimension=axis, element=element, shape=tuple(sizes))
    return stablehlo.dynamic_iota(packed(sizes), iota_dimension=axis, element=element)


def pad(x: Value, fill: Value, low: Extents, high: Extents, gaps: Extents = ()) -> Value:
    gaps = gaps or [0] * len(low)
    if not are_known([*low, *high, *gaps]):
        return stablehlo.dynamic_pad(x, fill, packed(low), packed(high), packed(gaps))
    if not any([*low, *high, *gaps]):
        return x
    return stablehlo.pad(
        x,
        fill,
        edge_padding_low=tuple(low),
        edge_padding_high=tuple(high),
        interior_padding=tuple(gaps),
    )


def sliced(x: Value, starts: Extents, limits: Extents, strides: Extents = ()) -> Value:
    """The bounds may depend on sizes, but not on data."""
    strides = strides or [1] * len(starts)
    if not are_known([*starts, *limits, *strides]):
        return stablehlo.real_dynamic_slice(x, packed(starts), packed(limits), packed(strides))
    if tuple(limits) == x.shape and not any(starts) and set(strides) <= {1}:
        return x
    return stablehlo.slice_(
        x, start_indices=tuple(starts), limit_indices=tuple(limits), strides=tuple(strides)
    )


def sliced_along(x: Value, axis: int, start: Extent, limit: Extent) -> Value:
    limits = extents_of(x)
    starts: list[Extent] = [0] * len(limits)
    starts[axis], limits[axis] = start, limit
    return sliced(x, starts, limits)


def window(x: Value, starts: Extents, sizes: Extents) -> Value:
    """A slice whose starts may depend on data."""
    if are_known(starts):
        return sliced(x, starts, [start + size for start, size in zip(starts, sizes, strict=True)])
    if are_known(sizes):
        return stablehlo.dynamic_slice(x, *map(as_scalar, starts), slice_sizes=tuple(sizes))
    return window_by_vectors(x, packed(starts), packed(sizes), len(sizes))


def window_by_vectors(x: Value, starts: Value, sizes: Value, rank: int) -> Value:
    axes = tuple(range(rank))
    whole = stablehlo.GatherDimensions(offset_dims=axes, start_index_map=axes)
    return stablehlo.dynamic_gather(x, starts, sizes, dimension_numbers=whole)


def gather(x: Value, starts: Value, dims: stablehlo.GatherDimensions) -> Value:
    """The slices are whole along the axes that they keep."""
    dropped = dims.collapsed_slice_dims + dims.operand_batching_dims
    sizes = [least(n, 1) if axis in dropped else n for axis, n in enumerate(extents_of(x))]
    if are_known(sizes):
        return stablehlo.gather(x, starts, dimension_numbers=dims, slice_sizes=tuple(sizes))
    return stablehlo.dynamic_gather(x, starts, packed(sizes), dimension_numbers=dims)


def region(types: Sequence[TensorType], body: Callable[..., Sequence[Value]]) -> Region:
    """`body` may use only its arguments, and values that are in the IR or are operands too."""
    made = Region(types)
    made.add(stablehlo.return_.build(body(*made.arguments)))
    return made


def reduced(
    reduction: OpDef, combine: OpDef, x: Value, start: object, **attrs: tuple[int, ...] | Dense
) -> Value:
    """A `reduce` or `reduce_window` whose body is one op."""
    body = region([TensorType(x.element, ())] * 2, lambda a, b: [combine(a, b)])
    return reduction.build([x, scalar(start, x.element)], attrs, [body]).result
