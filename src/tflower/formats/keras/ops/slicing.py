"""Ops that select some of a tensor's elements."""

from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import (
    RunTimeSize,
    as_value,
    multiply,
    reshape_to,
    sizes_of,
    vector_of,
)
from tflower.errors import Unsupported
from tflower.formats.keras.building import as_indices, index, move_axis, rank_of, take_slice, where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.nests import as_list, map_leaves
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.folding import folded
from tflower.formats.keras.ops.operands import (
    alike,
    axes,
    flat_unless,
    integers,
    require_checked_indices,
    tensor,
    truths,
)
from tflower.ir import Value
from tflower.ir.types import BOOL

_MOST_DIFFERENCES = 1024


@op("GetItem __operators__.getitem", slice_spec="key")
def _get_item(call: Call, x: Any, key: Any) -> Value:
    """Keras 2 saves a slice as a dict."""
    if isinstance(key, Value) and key.element is BOOL:
        return _boolean_mask(call, x, key)
    keys = [slice(k["start"], k["stop"], k["step"]) if type(k) is dict else k for k in as_list(key)]
    return index(tensor(x), map_leaves(lambda k: folded(k) if isinstance(k, Value) else k, keys))


@op("Slice slice", shape="size")
def _slice(call: Call, x: Any, begin: Any, size: Any) -> Value:
    return tf.Slice(tensor(x), *alike(call, integers(begin), size))


@op("strided_slice")
def _strided_slice(
    call: Call,
    x: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Value:
    begin, end = alike(call, begin, end)
    return tf.StridedSlice(
        tensor(x),
        begin,
        end,
        tf.OnesLike(begin) if strides is None else tensor(strides, begin.element),
        begin_mask=begin_mask,
        end_mask=end_mask,
        ellipsis_mask=ellipsis_mask,
        new_axis_mask=new_axis_mask,
        shrink_axis_mask=shrink_axis_mask,
    )


@op("boolean_mask*")
def _boolean_mask(_: Call, x: Any, mask: Any, axis: int | None = None) -> Value:
    x, mask = tensor(x), truths(mask)
    sizes, (first,) = sizes_of(x), axes(x, axis or 0)
    masked = slice(first, first + rank_of(mask))
    sizes[masked] = [multiply(sizes[masked])]
    kept = tf.Squeeze(tf.Where(tf.Reshape(mask, [-1])), squeeze_dims=(1,))
    return tf.GatherV2(reshape_to(x, sizes), kept, first)


@op("gather* nn.embedding_lookup*", ids="indices", validate_indices="", partition_strategy="")
def _gather(_: Call, x: Any, indices: Any, axis: Any = None, batch_dims: int = 0) -> Value:
    x = tensor(x)
    (along,) = axes(x, batch_dims if axis is None else axis)
    return tf.GatherV2(x, as_indices(integers(indices)), along, batch_dims=batch_dims)


@op("gather_nd*")
def _gather_nd(
    _: Call, x: Any, indices: Any, batch_dims: int = 0, bad_indices_policy: str = ""
) -> Value:
    require_checked_indices(bad_indices_policy)
    positions = integers(indices)
    *outer, _length = sizes_of(positions)
    columns = []
    for axis in range(batch_dims):
        places = tf.Reshape(tf.Range(0, outer[axis], 1), [-1] + [1] * (len(outer) - axis))
        columns.append(tf.BroadcastTo(cast_to(places, positions.element), vector_of([*outer, 1])))
    return tf.GatherNd(tensor(x), tf.ConcatV2(*columns, positions, -1) if columns else positions)


def _from_start(indices: Any, length: RunTimeSize) -> Value:
    places = as_indices(integers(indices))
    return where(tf.Less(places, 0), places + cast_to(as_value(length), places.element), places)


@op("Take")
def _take(_: Call, x: Any, indices: Any, axis: int | None = None) -> Value:
    x, axis = flat_unless(tensor(x), axis)
    return tf.GatherV2(x, _from_start(indices, sizes_of(x)[axis]), axis)


def _broadcast_size(first: RunTimeSize, second: RunTimeSize) -> RunTimeSize:
    fixed = [size for size in (first, second) if isinstance(size, int) and size != 1]
    if fixed or 1 in (first, second):
        return fixed[0] if fixed else second if first == 1 else first
    return tf.Maximum(first, second)


@op("TakeAlongAxis")
def _take_along_axis(_: Call, x: Any, indices: Any, axis: int | None = None) -> Value:
    x, axis = flat_unless(tensor(x), axis)
    pair = [move_axis(v, axis, -1) for v in (x, _from_start(indices, sizes_of(x)[axis]))]
    if len({(v.shape or ())[:-1] for v in pair}) > 1:
        outer = list(map(_broadcast_size, *(sizes_of(v)[:-1] for v in pair)))
        pair = [tf.BroadcastTo(v, vector_of([*outer, sizes_of(v)[-1]])) for v in pair]
    last = rank_of(x) - 1
    return move_axis(tf.GatherV2(*pair, last, batch_dims=last), -1, axis)


@op("Diff")
def _difference(_: Call, x: Value, n: int = 1, axis: int = -1) -> Value:
    subtract = tf.NotEqual if x.element is BOOL else tf.Sub
    if n > _MOST_DIFFERENCES:
        raise Unsupported(f"its n is above the limit of {_MOST_DIFFERENCES:,}")
    for _turn in range(n):
        x = subtract(take_slice(x, axis, slice(1, None)), take_slice(x, axis, slice(-1)))
    return x


def triangle(rows: RunTimeSize, columns: RunTimeSize, is_lower: bool, k: Any = 0) -> Value:
    """True on diagonal `k`, and below or above it."""
    edge = tf.ExpandDims(tf.Range(0, rows, 1) + integers(k), 1)
    return (tf.LessEqual if is_lower else tf.GreaterEqual)(tf.Range(0, columns, 1), edge)


def _triangular(is_lower: bool) -> Any:
    def build(_: Call, x: Value, k: int = 0) -> Value:
        *_outer, rows, columns = sizes_of(x)
        return where(triangle(rows, columns, is_lower, k), x, 0)

    return build


ops(_triangular, {"Tril": True, "Triu": False})
op("linalg.band_part")(
    lambda call, x, num_lower, num_upper: tf.MatrixBandPart(x, *alike(call, num_lower, num_upper))
)
