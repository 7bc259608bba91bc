"""Ops that read a tensor's shape, or rearrange its elements into another."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.ir import (
    UNKNOWN,
    Array,
    Effect,
    ElementType,
    Inferred,
    InvalidOp,
    Semantics,
    Size,
    Value,
    is_static,
)
from tflower.ir.sizes import differ, product, show_shape
from tflower.ir.types import I32
from tflower.kernels.checks import (
    as_shape,
    axis_operand,
    broadcast,
    equal_size,
    index_entries,
    indices,
    of_rank,
    require,
    shape_operand,
    with_size,
    wrap_axis,
)

_FIRST = slice(1)


def _infer_shape(x: Value, out_type: ElementType) -> Inferred:
    return out_type, (UNKNOWN if x.shape is None else len(x.shape),)


def _infer_reshape(x: Value, shape: Value) -> Inferred:
    target = index_entries(shape)
    if target is None:
        return x.element, None
    require(target.count(-1) <= 1, "only one size may be -1; fix the batch or input size")
    total = UNKNOWN if x.shape is None else product(x.shape)
    open_axes = [i for i, size in enumerate(target) if size is UNKNOWN or size == -1]
    if len(open_axes) == 1:
        (axis,) = open_axes
        others = with_size(tuple(target), axis)
        is_free = 0 in others and target[axis] is UNKNOWN  # Any size would fit there.
        target[axis] = UNKNOWN if x.shape is None or is_free else _left_over(x.shape, others)
    sizes = as_shape(UNKNOWN if size == -1 else size for size in target)
    if differ(total, product(sizes)):
        raise InvalidOp(f"cannot reshape {show_shape(x.shape)} to {shape.entries()}")
    return x.element, sizes


def _left_over(sizes: Sequence[Size], others: Sequence[Size]) -> Size:
    """What -1 stands for. Beside a 0, the zeros are left out of both products."""
    if 0 not in others:
        return product(sizes) // product(others)
    if not is_static((*sizes, *others)):
        return UNKNOWN
    return product([size or 1 for size in sizes]) // product([size or 1 for size in others])


def _infer_expand_dims(x: Value, axis: Value) -> Inferred:
    if x.shape is None:
        return x.element, None
    at = axis_operand(axis, len(x.shape) + 1)
    if at is None:
        return x.element, (UNKNOWN,) * (len(x.shape) + 1)
    return x.element, as_shape((*x.shape[:at], 1, *x.shape[at:]))


def _infer_squeeze(x: Value, squeeze_dims: tuple[int, ...]) -> Inferred:
    if x.shape is None or not (squeeze_dims or is_static(x.shape)):
        return x.element, None
    axes = {wrap_axis(axis, len(x.shape)) for axis in squeeze_dims}
    if any(differ(x.shape[axis], 1) for axis in axes):
        raise InvalidOp(f"cannot squeeze axes {sorted(axes)} of {show_shape(x.shape)}")
    kept = [s for i, s in enumerate(x.shape) if (i not in axes if axes else s != 1)]
    return x.element, tuple(kept)


def _squeeze(x: Array, squeeze_dims: tuple[int, ...]) -> Array:
    return x.squeeze(tuple({wrap_axis(axis, x.ndim) for axis in squeeze_dims}) or None)


def _infer_transpose(x: Value, perm: Value) -> Inferred:
    order = index_entries(perm, x.rank, "perm")
    if order is None:
        return x.element, None
    axes = tuple(order)
    if x.shape is None or not is_static(axes):
        return x.element, (UNKNOWN,) * len(axes)
    wrapped = [wrap_axis(axis, len(axes)) for axis in axes]
    if len(set(wrapped)) < len(axes):
        raise InvalidOp(f"its permutation {list(axes)} repeats an axis")
    return x.element, tuple(x.shape[axis] for axis in wrapped)


def _infer_broadcast_to(x: Value, shape: Value) -> Inferred:
    target = shape_operand(shape)
    if target is None or x.shape is None:
        return x.element, target
    pairs = zip(x.shape[::-1], target[::-1], strict=False)
    if len(x.shape) > len(target) or any(differ(a, b) and a != 1 for a, b in pairs):
        raise InvalidOp(f"cannot broadcast {show_shape(x.shape)} to {show_shape(target)}")
    return x.element, target


def _infer_broadcast_args(a: Value, b: Value) -> Inferred:
    shape = broadcast(shape_operand(a), shape_operand(b))
    return a.element, (UNKNOWN if shape is None else len(shape),)


def _infer_tile(x: Value, multiples: Value) -> Inferred:
    if x.shape is None:
        return x.element, None
    counts = indices(multiples, len(x.shape))
    return x.element, as_shape(size * count for size, count in zip(x.shape, counts, strict=True))


def _infer_reverse(x: Value, axes: Value) -> Inferred:
    index_entries(axes)
    if x.shape is not None:
        wrapped = [wrap_axis(axis, len(x.shape)) for axis in axes.ints() or ()]
        require(len(set(wrapped)) == len(wrapped), "its axes repeat")
    return x.element, x.shape


def _infer_reverse_sequence(x: Value, lengths: Value, seq_dim: int, batch_dim: int) -> Inferred:
    index_entries(lengths)
    (count,) = of_rank(lengths, 1, "lengths")
    named = f"its seq_dim {seq_dim} and batch_dim {batch_dim}"
    require(min(seq_dim, batch_dim) >= 0, f"{named} must not be negative")
    if x.shape is not None:
        require(max(seq_dim, batch_dim) < len(x.shape), f"{named} must be below {len(x.shape)}")
        equal_size(x.shape[batch_dim], count, "the batch size and the number of lengths")
    return x.element, x.shape


def _reverse_sequence(x: Array, lengths: Array, seq_dim: int, batch_dim: int) -> Array:
    rows = np.moveaxis(x, (batch_dim, seq_dim), (0, 1)).copy()
    for row, length in zip(rows, lengths.tolist(), strict=True):
        require(0 <= length <= len(row), "has a length that its sequences do not have")
        row[:length] = row[:length][::-1]
    return np.moveaxis(rows, (0, 1), (batch_dim, seq_dim))


def _flat(sizes: Array) -> tuple[Any, ...]:
    """As inference reads such an operand, whatever its rank."""
    return tuple(sizes.ravel().tolist())


def _reshape(x: Array, shape: Array) -> Any:
    sizes = _flat(shape)
    if 0 in sizes and -1 in sizes:  # numpy refuses this.
        rest = _left_over(x.shape, [size for size in sizes if size != -1])
        sizes = tuple(rest if size == -1 else size for size in sizes)
    return x.reshape(sizes)


SHAPE = Semantics(
    _infer_shape, lambda x, **_: np.array(x.shape, np.int64), contents=lambda x, **_: x.shape
)
SIZE = Semantics(
    lambda _, out_type: (out_type, ()),
    lambda x, **_: x.size,
    contents=lambda x, **_: None if x.shape is None else product(x.shape),
)
RANK = Semantics(lambda _: (I32, ()), lambda x: x.ndim, contents=lambda x: x.rank)
RESHAPE = Semantics(_infer_reshape, _reshape, size_operands=_FIRST)
EXPAND_DIMS = Semantics(
    _infer_expand_dims, lambda x, axis: np.expand_dims(x, axis.item()), size_operands=_FIRST
)
SQUEEZE = Semantics(_infer_squeeze, _squeeze, size_operands=_FIRST)
TRANSPOSE = Semantics(_infer_transpose, lambda x, perm: x.transpose(_flat(perm)))
BROADCAST_TO = Semantics(_infer_broadcast_to, lambda x, shape: np.broadcast_to(x, _flat(shape)))
BROADCAST_ARGS = Semantics(
    _infer_broadcast_args,
    lambda a, b: np.array(np.broadcast_shapes(_flat(a), _flat(b)), a.dtype),
    contents=lambda a, b: broadcast(shape_operand(a), shape_operand(b)),
)
TILE = Semantics(_infer_tile, lambda x, multiples: np.tile(x, _flat(multiples)))
REVERSE = Semantics(_infer_reverse, lambda x, axes: np.flip(x, _flat(axes)), size_operands=_FIRST)
REVERSE_SEQUENCE = Semantics(_infer_reverse_sequence, _reverse_sequence, effects=Effect.MAY_FAIL)
