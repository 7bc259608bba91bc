"""Ops that read a tensor's shape, or rearrange its elements into another."""

from typing import Any

import numpy as np

from tflower.dialects.stablehlo.dialect import (
    RESULT_SHAPE,
    check_axes,
    check_length,
    declare,
    if_ranked,
    shape_of,
    sizes_or_indices_in,
    static_result,
)
from tflower.ir import Array, Inferred, InvalidOp, Operation, Semantics, Shape, Value
from tflower.ir.attributes import TypedArray
from tflower.ir.sizes import differ, product, show_shape
from tflower.ir.types import I32
from tflower.kernels.checks import as_shape

_FIRST = slice(1)


def _infer_size(x: Value, dimension: int) -> Inferred:
    if x.shape is not None:
        check_axes([dimension], len(x.shape), "dimension")
    return I32, ()


def _infer_reshape(x: Value, shape: Shape) -> Inferred:
    if x.shape is not None and differ(product(x.shape), product(shape)):
        raise InvalidOp(f"cannot reshape {show_shape(x.shape)} to {show_shape(shape)}")
    return x.element, as_shape(shape)


@if_ranked
def _infer_transpose(x: Value, permutation: tuple[int, ...]) -> Inferred:
    shape = shape_of(x)
    check_length(permutation, len(shape), "permutation")
    check_axes(permutation, len(shape), "permutation")
    return x.element, tuple(shape[axis] for axis in permutation)


@if_ranked
def _infer_reverse(x: Value, dimensions: tuple[int, ...]) -> Inferred:
    check_axes(dimensions, len(shape_of(x)), "dimensions")
    return x.element, x.shape


def _infer_broadcast(x: Value, shape: Shape, broadcast_dimensions: tuple[int, ...]) -> Inferred:
    check_axes(broadcast_dimensions, len(shape), "broadcast_dimensions")
    if x.shape is not None:
        check_length(broadcast_dimensions, len(x.shape), "broadcast_dimensions")
        for size, axis in zip(x.shape, broadcast_dimensions, strict=True):
            if size != 1 and differ(size, shape[axis]):
                raise InvalidOp(f"cannot broadcast a size of {size} to {shape[axis]}")
    return x.element, as_shape(shape)


def _broadcast(x: Array, shape: tuple[int, ...], broadcast_dimensions: tuple[int, ...]) -> Any:
    added = tuple(axis for axis in range(len(shape)) if axis not in broadcast_dimensions)
    in_order = x.transpose(np.argsort(broadcast_dimensions).tolist())
    return np.broadcast_to(np.expand_dims(in_order, added), shape)


@if_ranked
def _infer_stacked(x: Value, broadcast_sizes: tuple[int, ...]) -> Inferred:
    return x.element, as_shape((*broadcast_sizes, *shape_of(x)))


def _verify_dynamic_reshape(op: Operation) -> None:
    """The result's type may tell sizes that the shape operand does not."""
    if op.result.shape is not None:
        _infer_reshape(op.operands[0], op.result.shape)


def _verify_dynamic_broadcast(op: Operation) -> None:
    if op.result.shape is not None:
        _infer_broadcast(op.operands[0], op.result.shape, **op.attrs)
    names = ("known_expanding_dimensions", "known_nonexpanding_dimensions")
    hints = [op.extra.get(name) for name in names]
    axes = [axis for hint in hints if isinstance(hint, TypedArray) for axis in hint.items]
    check_axes(axes, len(op.attrs["broadcast_dimensions"]), " and ".join(names))


def _repeats_nothing(op: Operation) -> bool:
    """Otherwise the op is the smaller form, and the one that compilers fuse."""
    source = op.operands[0].constant
    return source is not None and source.size == product(shape_of(op.result))


get_dimension_size = declare(
    "get_dimension_size",
    "x",
    Semantics(
        _infer_size,
        lambda x, dimension: x.shape[dimension],
        contents=lambda x, dimension: x.shape and x.shape[dimension],
    ),
    dimension=int,
)
reshape = declare(
    "reshape",
    "x",
    Semantics(
        lambda x, shape: _infer_reshape(x, static_result(shape)),
        lambda x, shape: x.reshape(shape),
        size_operands=_FIRST,
    ),
    shape=RESULT_SHAPE,
)
dynamic_reshape = declare(
    "dynamic_reshape",
    "x shape",
    Semantics(
        lambda x, shape: _infer_reshape(x, sizes_or_indices_in(shape, "shape")),
        lambda x, shape: x.reshape(as_shape(shape.tolist())),
        verify=_verify_dynamic_reshape,
    ),
)
transpose = declare(
    "transpose",
    "x",
    Semantics(
        _infer_transpose, lambda x, permutation: x.transpose(permutation), size_operands=_FIRST
    ),
    permutation=tuple,
)
reverse = declare(
    "reverse",
    "x",
    Semantics(_infer_reverse, lambda x, dimensions: np.flip(x, dimensions), size_operands=_FIRST),
    dimensions=tuple,
)
broadcast = declare(
    "broadcast",
    "x",
    Semantics(
        _infer_stacked,
        lambda x, broadcast_sizes: np.broadcast_to(x, broadcast_sizes + x.shape),
        is_foldable=_repeats_nothing,
    ),
    broadcast_sizes=tuple,
)
broadcast_in_dim = declare(
    "broadcast_in_dim",
    "x",
    Semantics(
        lambda x, shape, **attrs: _infer_broadcast(x, static_result(shape), **attrs),
        _broadcast,
        size_operands=_FIRST,
        is_foldable=_repeats_nothing,
    ),
    broadcast_dimensions=tuple,
    shape=RESULT_SHAPE,
)
dynamic_broadcast_in_dim = declare(
    "dynamic_broadcast_in_dim",
    "x shape",
    Semantics(
        lambda x, shape, **attrs: _infer_broadcast(x, sizes_or_indices_in(shape, "shape"), **attrs),
        lambda x, shape, **attrs: _broadcast(x, tuple(shape.tolist()), **attrs),
        verify=_verify_dynamic_broadcast,
        is_foldable=_repeats_nothing,
    ),
    broadcast_dimensions=tuple,
)
