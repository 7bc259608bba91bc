"""Lists of tensors, as TensorFlow defines them. Each op gives a new list and leaves the old one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, ElementType, Inferred, Semantics, Shape, Size, Value
from tflower.ir.sizes import is_static
from tflower.ir.types import I32, I64, VARIANT
from tflower.kernels.checks import as_shape, equal_shape, index_entries, of_rank, require

_LIST: Inferred = VARIANT, ()


@dataclass(frozen=True)
class TensorList:
    items: tuple[Array | None, ...]
    """None for one that was never set, which reads as zeros."""
    item_shape: Shape | None


def _partial(entries: Iterable[Size]) -> Shape:
    return as_shape(UNKNOWN if size == -1 else size for size in entries)


def stated_shape(element_shape: Value) -> Shape | None:
    """A scalar leaves the rank open, and -1 a size."""
    entries = index_entries(element_shape)
    return None if entries is None or not element_shape.rank else _partial(entries)


def _given_shape(element_shape: Array) -> Shape | None:
    return _partial(element_shape.tolist()) if element_shape.ndim else None


def _with_rows(count: Size, shape: Shape | None) -> Shape | None:
    return None if shape is None else (count, *shape)


def _infer_list(*_: Value, **__: Any) -> Inferred:
    return _LIST


def _infer_item(*operands: Value, element_dtype: ElementType) -> Inferred:
    return element_dtype, stated_shape(operands[-1])


def _infer_pop(*operands: Value, element_dtype: ElementType) -> list[Inferred]:
    return [_LIST, _infer_item(*operands, element_dtype=element_dtype)]


def _infer_stack(_: Value, shape: Value, element_dtype: ElementType, num_elements: int) -> Inferred:
    count = num_elements if num_elements >= 0 else UNKNOWN
    return element_dtype, _with_rows(count, stated_shape(shape))


def _infer_gather(_: Value, indices: Value, shape: Value, element_dtype: ElementType) -> Inferred:
    return element_dtype, _with_rows(of_rank(indices, 1, "indices")[0], stated_shape(shape))


def _infer_concat(_: Value, shape: Value, __: Value, element_dtype: ElementType) -> list[Inferred]:
    stated = stated_shape(shape)
    return [(element_dtype, (UNKNOWN, *stated[1:]) if stated else None), (I64, (UNKNOWN,))]


def _filled(
    held: TensorList, items: Sequence[Array | None], shape: Array, element: ElementType
) -> list[Array]:
    """An item that was never set takes its shape from those that were, if nothing else tells."""
    if all(item is not None for item in items):
        return list(items)  # type: ignore[arg-type]
    known = equal_shape([held.item_shape, _given_shape(shape)])
    if not is_static(known):
        known = equal_shape([known, *(item.shape for item in held.items if item is not None)])
    require(is_static(known), "reads an item that was never set, and whose shape is not known")
    assert is_static(known)
    return [np.zeros(known, element.dtype) if item is None else item for item in items]


def _at(held: TensorList, index: int) -> Array | None:
    require(0 <= index < len(held.items), f"has no item {index} in a list of {len(held.items)}")
    return held.items[index]


def _resize(held: TensorList, size: Any) -> TensorList:
    count = int(size)
    require(count >= 0, f"cannot make a list of {count} items")
    return replace(held, items=held.items[:count] + (None,) * (count - len(held.items)))


def _reserve(shape: Array, count: Any) -> TensorList:
    return _resize(TensorList((), _given_shape(shape)), count)


def _scatter(held: TensorList, rows: Iterable[Array], indices: Array) -> TensorList:
    require((indices >= 0).all(), "has a negative index")
    items = list(_resize(held, max(len(held.items), indices.max(initial=-1) + 1)).items)
    for index, row in zip(indices.tolist(), rows, strict=True):
        equal_shape([held.item_shape, np.shape(row)])
        items[index] = np.asarray(row)
    return replace(held, items=tuple(items))


def _scatter_anew(rows: Array, indices: Array, shape: Array, count: Array) -> TensorList:
    return _scatter(_reserve(shape, max(int(count), 0)), rows, indices)


def _from_tensor(rows: Array, shape: Array) -> TensorList:
    """An empty list still knows its items' shape."""
    known = equal_shape([_given_shape(shape), rows.shape[1:]])
    return TensorList(tuple(map(np.asarray, rows)), known)


def _split(tensor: Array, shape: Array, lengths: Array) -> TensorList:
    require(lengths.sum() == len(tensor), "its lengths do not add up to the tensor's")
    parts = np.split(tensor, np.cumsum(lengths))[:-1]
    return TensorList(tuple(parts), _given_shape(shape))


def _set(
    held: TensorList, index: Array, item: Array, resize_if_index_out_of_bounds: bool
) -> TensorList:
    if not resize_if_index_out_of_bounds:
        _at(held, int(index))
    return _scatter(held, [item], index.reshape(1))


def _push(held: TensorList, item: Array) -> TensorList:
    return _scatter(held, [item], np.array([len(held.items)]))


def _get(held: TensorList, index: Any, shape: Array, element_dtype: ElementType) -> Array:
    return _filled(held, [_at(held, int(index))], shape, element_dtype)[0]


def _pop(held: TensorList, shape: Array, element_dtype: ElementType) -> list[Any]:
    last = len(held.items) - 1
    return [_resize(held, last), _get(held, last, shape, element_dtype)]


def _gather(held: TensorList, indices: Array, shape: Array, element_dtype: ElementType) -> Array:
    if not indices.size:
        return _filled(held, [None], shape, element_dtype)[0][None][:0]
    items = [_at(held, index) for index in indices.tolist()]
    return np.stack(_filled(held, items, shape, element_dtype))


def _stack(held: TensorList, shape: Array, element_dtype: ElementType, num_elements: int) -> Array:
    count = len(held.items)
    require(num_elements in (-1, count), f"expects {num_elements} items, but there are {count}")
    return _gather(held, np.arange(count), shape, element_dtype)


def _concat(
    held: TensorList, shape: Array, leading_dims: Array, element_dtype: ElementType
) -> list[Array]:
    require(not leading_dims.size, "its leading_dims are not supported")
    items = _filled(held, held.items, shape, element_dtype)
    if not items:
        known = equal_shape([held.item_shape, _given_shape(shape)]) or ()
        return [np.zeros((0, *known[1:])), np.zeros(0)]
    return [np.concatenate(items), np.array([len(item) for item in items])]


def _item_shape(held: TensorList, shape_type: ElementType) -> Any:
    if held.item_shape is None:
        return -1
    return np.array([size if isinstance(size, int) else -1 for size in held.item_shape], int)


def _making(infer: Callable[..., Any], kernel: Callable[..., Any]) -> Semantics:
    """No constant can hold a list, so these never fold."""
    return Semantics(infer, kernel, effects=Effect.MAY_FAIL, is_foldable=lambda _: False)


def _taking(infer: Callable[..., Any], kernel: Callable[..., Any]) -> Semantics:
    return _making(infer, lambda held, *rest, **attrs: kernel(held.item(), *rest, **attrs))


EMPTY = _making(_infer_list, lambda shape, _: _reserve(shape, 0))
RESERVE = _making(_infer_list, _reserve)
FROM_TENSOR = _making(_infer_list, _from_tensor)
SCATTER_ANEW = _making(_infer_list, _scatter_anew)
SPLIT = _making(_infer_list, _split)
SCATTER = _taking(_infer_list, _scatter)
SET = _taking(_infer_list, _set)
PUSH = _taking(_infer_list, _push)
RESIZE = _taking(_infer_list, _resize)
POP = _taking(_infer_pop, _pop)
GET = _taking(_infer_item, _get)
GATHER = _taking(_infer_gather, _gather)
STACK = _taking(_infer_stack, _stack)
CONCAT = _taking(_infer_concat, _concat)
LENGTH = _taking(lambda _: (I32, ()), lambda held: len(held.items))
ITEM_SHAPE = _taking(lambda _, shape_type: (shape_type, None), _item_shape)
