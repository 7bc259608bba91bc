"""Ops that join tensors, and their inverses."""

from itertools import pairwise
from typing import Any

from tflower.dialects import tf
from tflower.formats.keras.building import (
    concatenate,
    fixed_size,
    index,
    rank_of,
    split,
    take_slice,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.nests import as_list
from tflower.formats.keras.ops.declaring import op
from tflower.formats.keras.ops.operands import alike, axes, flat_unless, integers, known
from tflower.ir import Value


@op("Concatenate concat")
def _concatenate(call: Call, xs: Any, axis: Any = 0) -> Value:
    parts, along = zip(*(flat_unless(x, axis) for x in alike(call, *as_list(xs))), strict=True)
    return concatenate(parts, along[0])


op("Append")(lambda call, x, y, axis=None: _concatenate(call, [x, y], axis))
op("Vstack")(lambda call, xs: _concatenate(call, xs, 0))
op("Hstack")(lambda call, xs: _concatenate(call, xs, min(rank_of(alike(call, *xs)[0]) - 1, 1)))


@op("Dstack")
def _depth_stack(call: Call, xs: Any) -> Value:
    keys: dict[int, list[Any]] = {0: [None] * 3, 1: [None, ..., None], 2: [..., None]}
    return concatenate([index(x, keys.get(rank_of(x), [])) for x in alike(call, *xs)], 2)


@op("Stack stack")
def _stack(call: Call, xs: Any, axis: int = 0) -> Value:
    return tf.Pack(*alike(call, *xs), axis=axis)


@op("Unstack unstack")
def _unstack(_: Call, x: Value, num: int | None = None, axis: int = 0) -> list[Value]:
    return tf.Unpack.build([x], {"num": num or fixed_size(x, axis), "axis": axis}).results


@op("Split")
def _split_at(call: Call, x: Value, indices_or_sections: Any, axis: int = 0) -> list[Value]:
    cuts = known(indices_or_sections)
    if isinstance(cuts, int):
        return split(x, cuts, axis)
    if list(cuts) != sorted(cuts) or cuts[0] < 0:
        return [take_slice(x, axis, slice(*ends)) for ends in pairwise([None, *cuts, None])]
    return _split(call, x, [*(end - start for start, end in pairwise([0, *cuts])), -1], axis)


@op("split", num="")
def _split(_: Call, x: Value, num_or_size_splits: Any, axis: Any = 0) -> list[Value]:
    (axis,), sizes = axes(x, axis), integers(num_or_size_splits)
    if sizes.rank == 0:
        return split(x, known(num_or_size_splits), axis)
    return tf.SplitV.build([x, sizes, axis], {"num_split": fixed_size(sizes, 0)}).results


@op("Meshgrid")
def _meshgrid(
    _: Call, x: Value, y: Value, z: Value | None = None, *, indexing: str = "xy"
) -> list[Value]:
    lines = [tf.Reshape(v, [-1]) for v in (x, y, z) if v is not None]
    places = ([1, 0, 2] if indexing == "xy" else [0, 1, 2])[: len(lines)]
    shape = tf.Pack(*(tf.Size(lines[place]) for place in places))
    return [
        tf.BroadcastTo(tf.Reshape(line, [-1] + [1] * (len(lines) - 1 - place)), shape)
        for line, place in zip(lines, places, strict=True)
    ]
