"""Ops that write into some of a tensor's elements."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.bodies import accumulate, apply, check_combiner, check_comparator
from tflower.dialects.stablehlo.control_flow import verify_returns
from tflower.dialects.stablehlo.dialect import check_axes, declare, if_ranked, shape_of
from tflower.dialects.stablehlo.dimensions import ScatterDimensions
from tflower.dialects.stablehlo.slicing import (
    check_slice_sizes,
    check_starts,
    clamped_corner,
    gathered_shape,
    slice_coordinates,
    window_axes,
)
from tflower.dialects.stablehlo.windows import NO_PADDING, Sliding, positive
from tflower.interpreter import Interpreter
from tflower.ir import Array, Dense, Inferred, InvalidOp, Operation, Region, Semantics, Shape, Value
from tflower.ir.sizes import compatible, show_shape
from tflower.kernels.checks import (
    equal_shape,
    index_entries,
    of_rank,
    same_element,
)


@if_ranked
def _infer_update(x: Value, update: Value, *starts: Value) -> Inferred:
    check_starts(x, starts)
    check_slice_sizes(shape_of(x), of_rank(update, len(starts), "update"))
    return same_element(x, update), x.shape


def _update(x: Array, update: Array, *starts: Array) -> Array:
    corner, result = clamped_corner(x.shape, starts, update.shape), x.copy()
    result[tuple(slice(at, at + size) for at, size in zip(corner, update.shape, strict=True))] = (
        update
    )
    return result


def _window(x: Shape, starts: Shape, updates: Shape, dims: ScatterDimensions) -> Shape:
    """The slice that each start updates. A gather of such slices has the shape of the updates."""
    check_axes(dims.update_window_dims, len(updates), "update_window_dims")
    given = dict(zip(window_axes(len(x), dims), dims.update_window_dims, strict=False))
    # An axis that is left out of the window may be empty, and then nothing is updated.
    sizes = [updates[given[axis]] if axis in given else int(n != 0) for axis, n in enumerate(x)]
    wanted = gathered_shape(x, starts, tuple(sizes), dims)
    if not compatible(wanted, updates):
        raise InvalidOp(f"its updates must be {show_shape(wanted)}, but are {show_shape(updates)}")
    return tuple(sizes)


def _infer_scatter(
    *operands: Value,
    scatter_dimension_numbers: ScatterDimensions,
    regions: Sequence[Region],
    **_: bool,
) -> list[Inferred]:
    count = len(operands) // 2
    if not count or len(operands) % 2 == 0:
        raise InvalidOp(f"takes inputs, starts and as many updates, not {len(operands)} operands")
    inputs, starts, updates = operands[:count], operands[count], operands[count + 1 :]
    index_entries(starts)
    check_combiner(regions[0], inputs, updates)
    shape, updated = (equal_shape(x.shape for x in alike) for alike in (inputs, updates))
    if shape is not None and starts.shape is not None and updated is not None:
        _window(shape, starts.shape, updated, scatter_dimension_numbers)
    return [(total.element, shape) for total in regions[0].yielded]


def _scatter(interpreter: Interpreter, op: Operation, *operands: Array) -> list[Any]:
    """As on XLA, a window that is partly outside is dropped whole."""
    count, numbers = len(op.results), op.attrs["scatter_dimension_numbers"]
    inputs, starts, updates = operands[:count], operands[count], operands[count + 1 :]
    shape, updated = inputs[0].shape, updates[0].shape
    sizes: Any = _window(shape, starts.shape, updated, numbers)
    index, is_inside = slice_coordinates(shape, starts, sizes, numbers, updated)
    flat = sum(along * math.prod(shape[axis + 1 :]) for axis, along in enumerate(index))
    places = np.broadcast_to(np.where(is_inside & (0 not in shape), flat, -1), updated)
    return accumulate(interpreter, op.regions[0], inputs, places, updates)


def _sliding(
    rank: int, window_dimensions: tuple[int, ...], window_strides: tuple[int, ...], padding: Dense
) -> Sliding:
    positive(window_dimensions, rank, "window_dimensions")
    return Sliding.of(rank, padding, window_strides=window_strides, of_input=(), of_window=())


def _infer_selected(
    x: Value, source: Value, initial: Value, regions: Sequence[Region], **attrs: Any
) -> Inferred:
    same_element(x, source)
    of_rank(initial, 0, "initial value")
    check_comparator(regions[0], [x])
    check_combiner(regions[1], [source], [initial])
    if x.shape is not None:
        counts = _sliding(len(x.shape), **attrs).counts(x.shape, attrs["window_dimensions"])
        if not compatible(counts, source.shape):
            raise InvalidOp(f"its source must be {show_shape(counts)}, but is {source.type}")
    return regions[1].yielded[0].element, x.shape


def _select_and_scatter(
    interpreter: Interpreter, op: Operation, x: Array, source: Array, initial: Array
) -> list[Any]:
    """The padding is never selected."""
    select, combine = op.regions
    flat, chosen = x.ravel(), np.full(source.shape, -1)
    numbered = np.arange(x.size).reshape(x.shape)
    views = _sliding(x.ndim, **op.attrs).views(
        numbered, np.array(-1), op.attrs["window_dimensions"]
    )
    for candidate in views if x.size else ():
        (keeps,) = apply(interpreter, select, [np.asarray(flat[at]) for at in (chosen, candidate)])
        chosen = np.where((candidate < 0) | (keeps & (chosen >= 0)), chosen, candidate)
    return accumulate(interpreter, combine, [np.full(x.shape, initial)], chosen, [source])


dynamic_update_slice = declare(
    "dynamic_update_slice", "x update starts*", Semantics(_infer_update, _update)
)
scatter = declare(
    "scatter",
    "operands*",
    Semantics(_infer_scatter, interpret=_scatter, verify=verify_returns, regions=1),
    scatter_dimension_numbers=ScatterDimensions,
    indices_are_sorted=False,
    unique_indices=False,
)
select_and_scatter = declare(
    "select_and_scatter",
    "x source initial",
    Semantics(_infer_selected, interpret=_select_and_scatter, verify=verify_returns, regions=2),
    window_dimensions=(),
    window_strides=(),
    padding=NO_PADDING,
)
