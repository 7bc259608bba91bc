"""Each list op, on the tensors that hold its list."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import (
    RunTimeSize,
    as_value,
    multiply,
    ranked_shape,
    reshape_to,
    sizes_of,
    vector_of,
)
from tflower.ir import ElementType, OpDef, Value, is_static
from tflower.ir.types import I32, I64
from tflower.kernels.checks import equal_shape, of_rank
from tflower.kernels.lists import stated_shape
from tflower.passes.tf.lists.held import (
    UNSET,
    Held,
    common_shape,
    cut_to,
    filled,
    first_rows,
    fitted,
    larger,
    padded_to,
    run_time_size,
    same,
    with_room,
)
from tflower.passes.tf.positions import least
from tflower.rewrite import Unsupported


class NoItemYet(Unsupported):
    """A write may still tell the shape, if it comes in an earlier turn of a loop."""


def _sizes_of_rows(tensor: Value) -> list[RunTimeSize]:
    if tensor.rank == 0:
        raise Unsupported("a scalar has no rows to make items of")
    return sizes_of(tensor)


def _reserve(element_shape: Value, count: Value) -> Held:
    return Held(run_time_size(count), element_shape)


def _from_tensor(tensor: Value, element_shape: Value) -> Held:
    return Held(_sizes_of_rows(tensor)[0], element_shape, tensor)


def _split(tensor: Value, element_shape: Value, lengths: Value) -> Held:
    of_rank(lengths, 1, "lengths")
    (count,), (total, *rest) = sizes_of(lengths), _sizes_of_rows(tensor)
    known = lengths.ints()
    if known and len(set(known)) == 1:
        return Held(count, element_shape, reshape_to(tensor, [count, known[0], *rest]))
    lengths = tf.Cast(lengths, DstT=I32)
    starts = tf.ExpandDims(tf.Cumsum(lengths, 0, exclusive=True), 1)
    longest = max(known) if known else tf.Maximum(tf.Max(lengths, [0]), 0)
    rows = tf.GatherV2(tensor, tf.Minimum(starts + tf.Range(0, longest, 1), total - 1), 0)
    others = tf.BroadcastTo(vector_of(rest), vector_of([count, len(rest)]))
    return Held(count, element_shape, rows, tf.ConcatV2(tf.ExpandDims(lengths, 1), others, 1))


def _write(held: Held, new_rows: Value, put: Callable[[Value, Value], Value]) -> Held:
    held, new_rows, new_sizes = fitted(held, new_rows)
    assert held.rows
    sizes = held.sizes and new_sizes and put(held.sizes, new_sizes)
    return held._replace(rows=put(held.rows, new_rows), sizes=sizes)


def _write_from(held: Held, start: RunTimeSize, new_rows: Value) -> Held:
    def put(old: Value, new: Value) -> Value:
        return tf.XlaDynamicUpdateSlice(
            old, new, vector_of([start, *[0] * len(ranked_shape(old)[1:])])
        )

    return _write(held, new_rows, put)


def _set(held: Held, index: Value, item: Value, resize_if_index_out_of_bounds: bool) -> Held:
    place = run_time_size(index)
    if resize_if_index_out_of_bounds:
        held = with_room(held, place + 1)
    elif same(held.length, 1):
        return Held(1, held.stated, tf.ExpandDims(item, 0))
    return _write_from(held, place, tf.ExpandDims(item, 0))


def _push(held: Held, item: Value) -> Held:
    return _write_from(with_room(held, held.length + 1), held.length, tf.ExpandDims(item, 0))


def _counts_from_zero(indices: Value) -> RunTimeSize | None:
    """Where they end, if they are 0, 1, 2 and so on."""
    if indices.constant is not None:
        if indices.constant.size > 1 and indices.constant.splat() is not None:
            return None
        values = indices.constant.array()
        return values.size if np.array_equal(values, np.arange(values.size)) else None
    counting = indices.defined_by(tf.Range)
    if counting and (counting.operands[0].ints(), counting.operands[2].ints()) == ((0,), (1,)):
        return run_time_size(counting.operands[1])
    return None


def _scatter(held: Held, tensor: Value, indices: Value) -> Held:
    count = _sizes_of_rows(tensor)[0]
    if _counts_from_zero(indices) is None:
        held = with_room(held, run_time_size(tf.Maximum(tf.Max(indices, [0]), -1) + 1))
        places = tf.ExpandDims(indices, 1)
        return _write(held, tensor, lambda old, new: tf.TensorScatterUpdate(old, places, new))
    held = with_room(held, count)
    if held.rows is None:
        return held._replace(rows=padded_to(tensor, [held.length]))
    return _write_from(held, 0, tensor)


def _scatter_anew(tensor: Value, indices: Value, element_shape: Value, count: Value) -> Held:
    return _scatter(Held(larger(run_time_size(count), 0), element_shape), tensor, indices)


def _resize(held: Held, size: Value) -> Held:
    length = run_time_size(size)
    if held.rows is None:
        return held._replace(length=length)
    kept = least(held.length, length)
    capacity = [larger(length, 1)]
    sizes = held.sizes and padded_to(first_rows(held.sizes, kept), capacity, UNSET)
    return Held(length, held.stated, padded_to(first_rows(held.rows, kept), capacity), sizes)


def _zeros(held: Held, asked: Value, element: ElementType, *count: RunTimeSize) -> Value:
    """For a list that has no item set. Either shape may have -1 where the other has the size."""
    shapes = [s for s in (held.stated, asked) if s and stated_shape(s) is not None]
    known = equal_shape(map(stated_shape, shapes))
    if known is None or not (held.stated or is_static(known)):
        raise NoItemYet("it reads a list that has no item yet, whose shape is not known")
    sizes = reduce(tf.Maximum, (tf.Cast(s, DstT=I32) for s in shapes), vector_of([0] * len(known)))
    zeros = filled(tf.ConcatV2(vector_of(count), sizes, 0) if count else sizes, element)
    zeros.refine((*ranked_shape(filled(vector_of(count), element)), *known))
    return zeros


def _get(held: Held, index: Value, shape: Value, element_dtype: ElementType) -> Value:
    if held.rows is None:
        return _zeros(held, shape, element_dtype)
    place = run_time_size(index)
    item = tf.GatherV2(held.rows, place, 0)
    if held.sizes is None:
        return item
    own = tf.GatherV2(held.sizes, place, 0)
    sizes = tf.SelectV2(tf.Less(own, 0), common_shape(held.sizes), own)
    return tf.Slice(item, [0] * len(ranked_shape(item)), sizes)


def _pop(held: Held, shape: Value, element_dtype: ElementType) -> list[Held | Value]:
    last = as_value(held.length - 1)
    return [_resize(held, last), _get(held, last, shape, element_dtype)]


def _stack(held: Held, shape: Value, element_dtype: ElementType, **_: Any) -> Value:
    if held.rows is None:
        return _zeros(held, shape, element_dtype, held.length)
    rows = first_rows(held.rows, held.length)
    return cut_to(rows, common_shape(held.sizes)) if held.sizes else rows


def _gather(held: Held, indices: Value, shape: Value, element_dtype: ElementType) -> Value:
    count = _counts_from_zero(indices)
    if count is not None and same(count, held.length):
        return _stack(held, shape, element_dtype)
    if held.rows is None:
        return _zeros(held, shape, element_dtype, sizes_of(indices)[0])
    rows = tf.GatherV2(held.rows, indices, 0)
    if held.sizes is None:
        return rows
    own = common_shape(tf.GatherV2(held.sizes, indices, 0))
    return cut_to(rows, tf.SelectV2(tf.Less(own, 0), common_shape(held.sizes), own))


def _concat(
    held: Held, shape: Value, leading_dims: Value, element_dtype: ElementType
) -> list[Value]:
    if leading_dims.shape != (0,):
        raise Unsupported("its leading_dims are not supported")
    rows = _stack(held, shape, element_dtype)
    if len(ranked_shape(rows)) < 2:
        raise Unsupported("scalars cannot be joined")
    count, longest, *rest = sizes_of(rows)
    if held.sizes is None:
        lengths = tf.Fill(vector_of([count]), longest)
        return [reshape_to(rows, [multiply([count, longest]), *rest]), tf.Cast(lengths, DstT=I64)]
    own = tf.GatherV2(first_rows(held.sizes, held.length), 0, 1)
    lengths = tf.SelectV2(tf.Less(own, 0), longest, own)
    is_real = tf.Less(tf.Range(0, longest, 1), tf.ExpandDims(lengths, 1))
    return [tf.GatherNd(rows, tf.Where(is_real)), tf.Cast(lengths, DstT=I64)]


def _element_shape(held: Held, shape_type: ElementType) -> Value:
    if held.stated is None:
        raise Unsupported("the shape that its list was made with depends on a branch")
    return tf.Cast(held.stated, DstT=shape_type)


LOWERINGS: dict[OpDef, Callable[..., Any]] = {
    tf.EmptyTensorList: lambda element_shape, _: Held(0, element_shape),
    tf.TensorListReserve: _reserve,
    tf.TensorListFromTensor: _from_tensor,
    tf.TensorListScatterV2: _scatter_anew,
    tf.TensorListSplit: _split,
    tf.TensorListScatterIntoExistingList: _scatter,
    tf.TensorListSetItem: _set,
    tf.TensorListPushBack: _push,
    tf.TensorListResize: _resize,
    tf.TensorListPopBack: _pop,
    tf.TensorListGetItem: _get,
    tf.TensorListGather: _gather,
    tf.TensorListStack: _stack,
    tf.TensorListConcatV2: _concat,
    tf.TensorListLength: lambda held: as_value(held.length),
    tf.TensorListElementShape: _element_shape,
}
"""Each takes its op's operands and attributes, with a `Held` for a list."""
