"""Ops that select some of a tensor's elements."""

from typing import Any, NamedTuple

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, Inferred, InvalidOp, Semantics, Size, Value
from tflower.kernels.checks import (
    as_shape,
    equal_shape,
    index_entries,
    indices,
    of_rank,
    require,
    wrap_axis,
)


class SliceStep(NamedTuple):
    """One item of a strided slice's index expression, with the ellipsis written out."""

    position: int | None
    """Its place in begin, end and strides; None for an axis that is taken whole."""
    new_axis: bool = False
    shrink: bool = False
    from_start: bool = True
    to_end: bool = True


def slice_steps(
    rank: int,
    count: int,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> list[SliceStep]:
    ellipses = [i for i in range(count) if ellipsis_mask >> i & 1]
    require(len(ellipses) <= 1, "has more than one ellipsis")
    steps = [
        SliceStep(
            i,
            *(bool(m >> i & 1) for m in (new_axis_mask, shrink_axis_mask, begin_mask, end_mask)),
        )
        for i in range(count)
        if i not in ellipses
    ]
    spare = rank - sum(not step.new_axis for step in steps)
    require(spare >= 0, f"has more indices than its input of rank {rank} has axes")
    at = ellipses[0] if ellipses else len(steps)
    return [*steps[:at], *[SliceStep(None)] * spare, *steps[at:]]


def infer_strided_slice(
    x: Value, begin: Value, end: Value, strides: Value, **masks: int
) -> Inferred:
    for bound in (begin, end, strides):
        of_rank(bound, 1, "bounds")
    starts = index_entries(begin)
    if x.shape is None or starts is None:
        return x.element, None
    stops, paces = indices(end, len(starts)), indices(strides, len(starts))
    sizes = iter(x.shape)
    shape: list[Size] = []
    for step in slice_steps(len(x.shape), len(starts), **masks):
        i = step.position
        if step.new_axis or i is None:
            shape.append(1 if step.new_axis else next(sizes))
            continue
        size, start, pace = next(sizes), starts[i], paces[i]
        require(pace != 0, "has a stride of 0")
        is_backwards = isinstance(pace, int) and pace < 0
        require(not (step.shrink and is_backwards), "shrinks an axis whose stride is negative")
        if not step.shrink:
            bounds = None if step.from_start else start, None if step.to_end else stops[i]
            shape.append(_sliced_size(size, *bounds, pace))
        elif isinstance(size, int) and isinstance(start, int) and not -size <= start < size:
            raise InvalidOp(f"index {start} is outside an axis of size {size}")
    return x.element, as_shape(shape)


def _sliced_size(size: Size, start: Size | None, stop: Size | None, pace: Size) -> Size:
    if isinstance(size, int) and all(isinstance(n, int | None) for n in (start, stop, pace)):
        return len(range(*slice(start, stop, pace).indices(size)))
    forwards = pace == 1 and start in (None, 0) and stop in (None, size)
    return size if forwards or (pace == -1 and start is None and stop is None) else UNKNOWN


def strided_slice(x: Array, begin: Array, end: Array, strides: Array, **masks: int) -> Any:
    index: list[Any] = []
    for step in slice_steps(x.ndim, len(begin), **masks):
        i = step.position
        if step.new_axis or i is None:
            index.append(None if step.new_axis else slice(None))
        elif step.shrink:
            index.append(begin[i])
        else:
            start, stop = None if step.from_start else begin[i], None if step.to_end else end[i]
            index.append(slice(start, stop, strides[i]))
    return x[(*index, ...)]


def _slice_size(whole: Size, start: Size, size: Size) -> Size:
    if isinstance(start, int) and start < 0:
        raise InvalidOp(f"its begin must not be negative, but has {start}")
    if isinstance(size, int) and size < -1:
        raise InvalidOp(f"its size must be -1 or more, but has {size}")
    length = whole - start if size == -1 else size
    room = whole - start - length
    if any(isinstance(n, int) and n < 0 for n in (length, room)):
        raise InvalidOp(f"cannot take {size} elements from position {start} of {whole}")
    return length


def _infer_slice(x: Value, begin: Value, size: Value) -> Inferred:
    for bound in (begin, size):
        of_rank(bound, 1, "bounds")
    if x.shape is None:
        return x.element, None
    rank = len(x.shape)
    return x.element, tuple(
        map(_slice_size, x.shape, indices(begin, rank, "begin"), indices(size, rank, "size"))
    )


def _slice(x: Array, begin: Array, size: Array) -> Any:
    starts = begin.tolist()
    lengths = map(_slice_size, x.shape, starts, size.tolist())
    return x[tuple(slice(a, a + n) for a, n in zip(starts, lengths, strict=True))]


def infer_gather(params: Value, positions: Value, axis: Size, batch_dims: int) -> Inferred:
    require(positions.element.is_integer, "its indices must be integers")
    if params.shape is None or positions.shape is None or not isinstance(axis, int):
        return params.element, None
    at = wrap_axis(axis, len(params.shape))
    batch = batch_dims + len(positions.shape) * (batch_dims < 0)
    require(0 <= batch <= min(at, len(positions.shape)), "has more batch axes than fit")
    equal_shape([params.shape[:batch], positions.shape[:batch]])
    shape = (*params.shape[:at], *positions.shape[batch:], *params.shape[at + 1 :])
    return params.element, as_shape(shape)


def gather(params: Array, positions: Array, axis: int, batch_dims: int) -> Any:
    require(not (positions < 0).any(), "has a negative index")
    at = wrap_axis(axis, params.ndim)
    batch = batch_dims + positions.ndim * (batch_dims < 0)
    if not batch:
        return np.take(params, positions, at)
    equal_shape([params.shape[:batch], positions.shape[:batch]])
    shape = params.shape[:at] + positions.shape[batch:] + params.shape[at + 1 :]
    result = np.empty(shape, params.dtype)
    for row in np.ndindex(params.shape[:batch]):
        result[row] = np.take(params[row], positions[row], at - batch)
    return result


def _infer_gather_nd(params: Value, positions: Value) -> Inferred:
    require(positions.element.is_integer, "its indices must be integers")
    require(positions.rank != 0, "its indices must not be a scalar")
    if params.shape is None or not positions.shape or not isinstance(positions.shape[-1], int):
        return params.element, None
    depth = positions.shape[-1]
    require(depth <= len(params.shape), "its indices have more coordinates than its input has axes")
    return params.element, as_shape((*positions.shape[:-1], *params.shape[depth:]))


def _gather_nd(params: Array, positions: Array) -> Any:
    require(not (positions < 0).any(), "has a negative index")
    picked = params[(*np.moveaxis(positions, -1, 0), ...)]
    return np.broadcast_to(picked, positions.shape[:-1] + params.shape[positions.shape[-1] :])


MASKS = dict.fromkeys(
    ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0
)

STRIDED_SLICE = Semantics(
    infer_strided_slice, strided_slice, effects=Effect.MAY_FAIL, size_operands=slice(1)
)
SLICE = Semantics(_infer_slice, _slice, effects=Effect.MAY_FAIL, size_operands=slice(1))
GATHER_ND = Semantics(_infer_gather_nd, _gather_nd, effects=Effect.MAY_FAIL)
