"""Ops that join tensors, and their inverses."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Inferred, InvalidOp, Semantics, Size, Value, is_static
from tflower.ir.sizes import differ
from tflower.kernels.checks import (
    as_shape,
    axis_operand,
    equal_shape,
    equal_size,
    indices,
    require,
    same_element,
    with_size,
    wrap_axis,
)

MOST_PARTS = 1 << 16


def infer_concatenation(values: Sequence[Value], axis: Size) -> Inferred:
    element = same_element(*values)
    shapes = [value.shape for value in values if value.shape is not None]
    if not shapes:
        return element, None
    require(len(set(map(len, shapes))) == 1, "its inputs have different ranks")
    if not isinstance(axis, int):
        return element, (UNKNOWN,) * len(shapes[0])
    at = wrap_axis(axis, len(shapes[0]))
    others = equal_shape(with_size(shape, at, UNKNOWN) for shape in shapes)
    assert others is not None
    total = sum(shape[at] for shape in shapes) if len(shapes) == len(values) else UNKNOWN
    return element, with_size(others, at, total)


def _infer_pack(*values: Value, axis: int, **_: Any) -> Inferred:
    element, shape = same_element(*values), equal_shape(value.shape for value in values)
    if shape is None:
        return element, None
    at = wrap_axis(axis, len(shape) + 1)
    return element, as_shape((*shape[:at], len(values), *shape[at:]))


def _check_count(count: int) -> None:
    require(0 < count <= MOST_PARTS, f"must give between 1 and {MOST_PARTS} results, not {count}")


def _infer_unpack(x: Value, num: int, axis: int) -> list[Inferred]:
    _check_count(num)
    if x.shape is None:
        return [(x.element, None)] * num
    at = wrap_axis(axis, len(x.shape))
    equal_size(x.shape[at], num, "the size to unpack and the number of results")
    return [(x.element, with_size(x.shape, at))] * num


def infer_split(x: Value, axis: Value, count: int, sizes: Value | None = None) -> list[Inferred]:
    """Into parts of the given `sizes`, or else into equal parts."""
    _check_count(count)
    if x.shape is None:
        return [(x.element, None)] * count
    at = axis_operand(axis, len(x.shape))
    if at is None:
        return [(x.element, (UNKNOWN,) * len(x.shape))] * count
    whole = x.shape[at]
    given = indices(sizes, count, "size_splits") if sizes else None
    parts = _part_sizes(whole, given) if given else [whole // count] * count
    if differ(whole, sum(parts)) or any(isinstance(part, int) and part < 0 for part in parts):
        into = f"parts of {given}" if given else f"{count} equal parts"
        raise InvalidOp(f"cannot split a size of {whole} into {into}")
    return [(x.element, as_shape(with_size(x.shape, at, part))) for part in parts]


def _part_sizes(whole: Size, sizes: list[Size]) -> list[Size]:
    require(sizes.count(-1) <= 1, "only one size may be -1")
    given = tuple(size for size in sizes if size != -1)
    rest = whole - sum(given) if is_static(given) else UNKNOWN
    return [rest if size == -1 else size for size in sizes]


def split(axis: Array, x: Array, count: int) -> list[Array]:
    return np.split(x, count, axis.item())


def split_sizes(x: Array, sizes: Array, axis: Array, **_: int) -> list[Array]:
    whole = x.shape[axis.item()]
    parts = as_shape(_part_sizes(whole, sizes.ravel().tolist()))
    require(sum(parts) == whole, "its sizes do not add up")
    return np.split(x, np.cumsum(np.array(parts))[:-1], axis.item())


PACK = Semantics(
    _infer_pack, lambda *values, axis, **_: np.stack(values, axis), size_operands=slice(None)
)
UNPACK = Semantics(
    _infer_unpack, lambda x, num, axis: list(np.moveaxis(x, axis, 0)), size_operands=slice(1)
)
