"""Ops that read a tensor's shape, or rearrange its elements into another."""

from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, ranked_shape, reshape_to, sizes_of, vector_of
from tflower.formats.keras.building import axes_of, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.nests import as_list
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.operands import axes, flat_unless, integers, known, tensor, vector
from tflower.formats.keras.serialization import element_named
from tflower.ir import Value
from tflower.ir.types import I32
from tflower.kernels.checks import wrap_axis

ops(
    lambda definition: (
        lambda _, x, out_type=None: definition(x, out_type=element_named(out_type or "int32"))
    ),
    {"shape compat.v1.shape": tf.Shape, "size compat.v1.size": tf.Size},
)
op("rank")(lambda _, x: tf.Rank(x))
op("Ravel")(lambda _, x: tf.Reshape(x, [-1]))
op("Reshape reshape", newshape="shape")(lambda _, x, shape: tf.Reshape(tensor(x), vector(shape)))
op("ensure_shape")(lambda _, x, shape: x)


@op("BroadcastTo broadcast_to")
def _broadcast_to(call: Call, x: Any, shape: Any) -> Value:
    x = tensor(x)
    if call.generation == 3:  # A mask's dynamic sizes are saved as None.
        shape, own = as_list(shape), sizes_of(x)
        shape = [own[at - len(shape)] if n is None else n for at, n in enumerate(shape)]
    return tf.BroadcastTo(x, vector(shape))


@op("ExpandDims expand_dims compat.v1.expand_dims", dim="axis")
def _expand_dims(_: Call, x: Any, axis: Any) -> Value:
    y, added = tensor(x), as_list(known(axis))
    for at in sorted([wrap_axis(at, rank_of(y) + len(added)) for at in added]):
        y = tf.ExpandDims(y, at)
    return y


@op("Squeeze squeeze compat.v1.squeeze", squeeze_dims="axis")
def _squeeze(_: Call, x: Value, axis: Any = None) -> Value:
    return tf.Squeeze(x, squeeze_dims=() if axis is None else tuple(axes(x, axis)))


@op("Transpose transpose compat.v1.transpose", axes="perm")
def _transpose(_: Call, x: Value, perm: Any = None, conjugate: bool = False) -> Value:
    order = axes(x, perm) if perm else axes(x, None)[::-1]
    return (tf.ConjugateTranspose if conjugate else tf.Transpose)(x, order)


@op("Swapaxes linalg.matrix_transpose")
def swap_axes(
    call: Call, x: Value, axis1: int = -2, axis2: int = -1, conjugate: bool = False
) -> Value:
    order, (first, second) = axes_of(x, None), axes_of(x, [axis1, axis2])
    order[first], order[second] = second, first
    return _transpose(call, x, order, conjugate)


@op("Moveaxis")
def move_axes(_: Call, x: Value, source: Any, destination: Any) -> Value:
    sources = axes_of(x, source)
    order = [axis for axis in axes_of(x, None) if axis not in sources]
    for place, axis in sorted(zip(axes_of(x, destination), sources, strict=True)):
        order.insert(place, axis)
    return tf.Transpose(x, order)


op("Flip reverse")(lambda _, x, axis=None: tf.ReverseV2(x, axes(x, axis)))
op("Fliplr")(lambda _, x: tf.ReverseV2(x, [1]))
op("Flipud")(lambda _, x: tf.ReverseV2(x, [0]))


@op("Rot90")
def rotate(call: Call, x: Value, k: int = 1, axes: Any = (0, 1)) -> Value:
    rows, columns = axes_of(x, axes)
    x = tf.ReverseV2(x, [[], [columns], [rows, columns], [rows]][k % 4]) if k % 4 else x
    return swap_axes(call, x, rows, columns) if k % 2 else x


@op("Roll roll")
def _roll(_: Call, x: Value, shift: Any, axis: Any = None) -> Value:
    if axis is None:
        return tf.Reshape(tf.Roll(tf.Reshape(x, [-1]), integers(shift), 0), tf.Shape(x))
    along, shifts = axes(x, axis), vector(shift)
    count = np.broadcast_shapes(len(along), len(shifts.entries() or ()))
    return tf.Roll(x, tf.BroadcastTo(shifts, count), np.broadcast_to(along, count).tolist())


@op("Tile tile", multiples="repeats")
def _tile(call: Call, x: Any, repeats: Any) -> Value:
    x = tensor(x)
    if call.generation == 3:
        repeats = as_list(known(repeats))
        extra = len(repeats) - rank_of(x)
        x, repeats = _expand_dims(call, x, list(range(extra))), [1] * -extra + repeats
    return tf.Tile(x, integers(repeats))


@op("Repeat repeat")
def _repeat(_: Call, x: Any, repeats: Any, axis: Any = None) -> Value:
    x, axis = flat_unless(tensor(x), axis)
    counts = vector(repeats)
    if counts.shape != (1,):
        return tf.GatherV2(
            x, np.repeat(range(len(known(repeats))), known(repeats)).astype(np.int32), axis
        )
    numbers, sizes = counts.ints(), sizes_of(x)
    count = numbers[0] if numbers else tf.Cast(tf.Reshape(counts, vector_of([])), DstT=I32)
    multiples = [count if at == axis + 1 else 1 for at in range(len(ranked_shape(x)) + 1)]
    sizes[axis] = multiply([sizes[axis], count])
    return reshape_to(tf.Tile(tf.ExpandDims(x, axis + 1), vector_of(multiples)), sizes)


@op("reverse_sequence compat.v1.reverse_sequence", seq_dim="seq_axis", batch_dim="batch_axis")
def _reverse_sequence(
    _: Call, x: Value, seq_lengths: Any, seq_axis: int, batch_axis: int | None = 0
) -> Value:
    return tf.ReverseSequence(x, integers(seq_lengths), seq_dim=seq_axis, batch_dim=batch_axis or 0)
