"""Ops that read or write the diagonals of matrices."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, Inferred, Semantics, Shape, Size, Value
from tflower.ir.sizes import differ
from tflower.kernels.checks import (
    as_shape,
    at_least_rank,
    equal_shape,
    index_entries,
    indices,
    one_of_choices,
    require,
    same_element,
)

LEFT_LEFT = "LEFT_LEFT"
"""Where the short diagonals lie in their rows: first those above the main one, then those below."""
_ALIGNMENTS = (LEFT_LEFT, "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT")
_MAIN = np.array(0)


def _least(a: Size, b: Size) -> Size:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    return a if a == b else UNKNOWN


def _most(a: Size, b: Size) -> Size:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else _least(a, b)


def _band(k: Value, align: str) -> tuple[Size, Size, Shape | None]:
    """The lowest and highest diagonal, and the axis that lists them if there are several."""
    one_of_choices(align, _ALIGNMENTS, "align")
    ends = index_entries(k)
    if ends is None:
        return UNKNOWN, UNKNOWN, None
    require(len(ends) in (1, 2), f"its k must have 1 or 2 elements, not {len(ends)}")
    low, high = ends[0], ends[-1]
    if len(ends) == 1 or low == high:
        return low, high, ()
    if not (isinstance(low, int) and isinstance(high, int)):
        return low, high, None
    require(low < high, f"its lowest diagonal, {low}, is above its highest, {high}")
    return low, high, (high - low + 1,)


def _longest(rows: Size, columns: Size, low: Size, high: Size) -> Size:
    for k in (low, high):
        if isinstance(k, int) and isinstance(size := columns if k > 0 else rows, int):
            require(k == 0 or abs(k) < size, f"its matrices have no diagonal {k}")
    return _least(rows + _least(high, 0), columns - _most(low, 0))


def _packed_shape(x: Value, k: Value, align: str) -> Shape | None:
    at_least_rank(x, 2, "input")
    low, high, listing = _band(k, align)
    if x.shape is None or listing is None:
        return None
    return as_shape((*x.shape[:-2], *listing, _longest(x.shape[-2], x.shape[-1], low, high)))


def _matrix_sizes(length: Size, low: Size, high: Size, rows: Size, columns: Size) -> Shape:
    """A size of -1 is the least that holds the diagonals. If both are, the matrix is square."""
    least = length - _least(high, 0), length + _most(low, 0)
    if rows == columns == -1:
        return (_most(*least),) * 2
    if UNKNOWN is rows or UNKNOWN is columns:
        return tuple(UNKNOWN if size == -1 else size for size in (rows, columns))
    sizes = tuple(n if size == -1 else size for size, n in zip((rows, columns), least, strict=True))
    longest = _longest(sizes[0], sizes[1], low, high)
    require(not differ(longest, length), f"its diagonals need the length {longest}, not {length}")
    return sizes


def _infer_matrix_diag(
    diagonal: Value, k: Value, rows: Value, columns: Value, padding: Value, align: str = LEFT_LEFT
) -> Inferred:
    low, high, listing = _band(k, align)
    at_least_rank(diagonal, 1 + len(listing or ()), "input")
    given = indices(rows, 1) + indices(columns, 1)
    if diagonal.shape is None or listing is None:
        return diagonal.element, None
    batch = diagonal.shape[: -1 - len(listing)]
    equal_shape([diagonal.shape[len(batch) : -1], listing])
    sizes = _matrix_sizes(diagonal.shape[-1], low, high, *given)
    return same_element(diagonal, padding), as_shape((*batch, *sizes))


def _infer_set_diag(x: Value, diagonal: Value, k: Value, align: str = LEFT_LEFT) -> Inferred:
    equal_shape([diagonal.shape, _packed_shape(x, k, align)])
    return same_element(x, diagonal), x.shape


def _infer_diag_part(x: Value, k: Value, padding: Value, align: str = LEFT_LEFT) -> Inferred:
    return same_element(x, padding), _packed_shape(x, k, align)


def _ends(k: Array) -> tuple[int, int]:
    low, high = int(k.flat[0]), int(k.flat[-1])
    require(low <= high, "its lowest diagonal is above its highest")
    return low, high


def _array_shape(shape: tuple[int, ...], k: Array) -> Any:
    """That of the packed diagonals, with an axis that lists them even if there is only one."""
    low, high = _ends(k)
    return (*shape[:-2], high - low + 1, _longest(shape[-2], shape[-1], low, high))


def _places(shape: tuple[int, ...], k: Array, align: str) -> Iterator[tuple[Any, Any]]:
    """For each diagonal, its index in the packed diagonals and its index in the matrices."""
    (low, high), (rows, columns), longest = _ends(k), shape[-2:], _array_shape(shape, k)[-1]
    for row, d in enumerate(range(high, low - 1, -1)):
        along = np.arange(min(rows + min(d, 0), columns - max(d, 0)))
        is_right = align.split("_")[d < 0] == "RIGHT"
        packed = along + is_right * (longest - len(along))
        yield (..., row, packed), (..., along - min(d, 0), along + max(d, 0))


def _set_diag(x: Array, diagonal: Array, k: Array = _MAIN, align: str = LEFT_LEFT) -> Array:
    result, listed = x.copy(), diagonal.reshape(_array_shape(x.shape, k))
    for packed, spread in _places(x.shape, k, align):
        result[spread] = listed[packed]
    return result


def _matrix_diag(
    diagonal: Array, k: Array, rows: Array, columns: Array, padding: Array, align: str = LEFT_LEFT
) -> Array:
    low, high = _ends(k)
    sizes = _matrix_sizes(diagonal.shape[-1], low, high, rows.item(), columns.item())
    shape: Any = (*diagonal.shape[: -1 - (low < high)], *sizes)
    return _set_diag(np.full(shape, padding.flat[0], diagonal.dtype), diagonal, k, align)


def _diag_part(x: Array, k: Array, padding: Array, align: str = LEFT_LEFT) -> Array:
    listed = np.full(_array_shape(x.shape, k), padding.flat[0], x.dtype)
    for packed, spread in _places(x.shape, k, align):
        listed[packed] = x[spread]
    return listed if listed.shape[-2] > 1 else listed[..., 0, :]


def _infer_main_diag(diagonal: Value) -> Inferred:
    at_least_rank(diagonal, 1, "input")
    shape = diagonal.shape
    return diagonal.element, None if shape is None else as_shape((*shape, shape[-1]))


def _main_diag(diagonal: Array) -> Array:
    return _set_diag(np.zeros((*diagonal.shape, diagonal.shape[-1]), diagonal.dtype), diagonal)


def _infer_set_main_diag(x: Value, diagonal: Value) -> Inferred:
    at_least_rank(x, 2, "input")
    return same_element(x, diagonal), x.shape


def _infer_main_diag_part(x: Value) -> Inferred:
    at_least_rank(x, 2, "input")
    return x.element, x.shape and (*x.shape[:-2], _least(*x.shape[-2:]))


def _infer_tensor_diag(diagonal: Value) -> Inferred:
    at_least_rank(diagonal, 1, "input")
    return diagonal.element, diagonal.shape and as_shape(diagonal.shape * 2)


def _infer_tensor_diag_part(x: Value) -> Inferred:
    if x.shape is None:
        return x.element, None
    half, odd = divmod(len(x.shape), 2)
    require(half and not odd, f"its input must have an even rank above 0, but is {x.type}")
    return x.element, equal_shape([x.shape[:half], x.shape[half:]])


def _tensor_diag_part(x: Array) -> Array:
    half = x.shape[: x.ndim // 2]
    require(x.shape == half * 2, "the two halves of its input's shape must be equal")
    return x.reshape((math.prod(half),) * 2).diagonal().reshape(half)


MATRIX_DIAG = Semantics(_infer_main_diag, _main_diag)
MATRIX_SET_DIAG = Semantics(_infer_set_main_diag, _set_diag)
MATRIX_DIAG_PART = Semantics(_infer_main_diag_part, lambda x: x.diagonal(0, -2, -1))
BAND_DIAG = Semantics(_infer_matrix_diag, _matrix_diag, effects=Effect.MAY_FAIL)
BAND_SET_DIAG = Semantics(_infer_set_diag, _set_diag, effects=Effect.MAY_FAIL)
BAND_DIAG_PART = Semantics(_infer_diag_part, _diag_part, effects=Effect.MAY_FAIL)
TENSOR_DIAG = Semantics(_infer_tensor_diag, lambda x: np.diagflat(x).reshape(x.shape * 2))
TENSOR_DIAG_PART = Semantics(_infer_tensor_diag_part, _tensor_diag_part)
