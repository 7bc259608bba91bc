"""Ops that read a tensor's shape, or rearrange its elements into another."""

from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import reshape_to, sizes_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import axes_of, check_table, fixed_size, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.layers.reshaping import flatten_samples, repeat
from tflower.formats.keras.nests import as_list
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.operands import axes, flat_unless, integers, known, tensor, vector
from tflower.formats.keras.serialization import element_named
from tflower.ir import TensorType, Value
from tflower.ir.types import I32, UNTYPED
from tflower.kernels.checks import wrap_axis


def _pattern(shape: Any) -> tuple[int | None, ...] | None:
    return None if shape is None else tuple(shape)


ops(
    lambda definition: (
        lambda _, x, out_type=None: definition(x, out_type=element_named(out_type or "int32"))
    ),
    {"shape*": tf.Shape, "size*": tf.Size},
)
op("rank")(lambda _, x: tf.Rank(x))
op("keras.backend.batch_flatten")(lambda call, x: flatten_samples(call, x))
op("Ravel")(lambda _, x: tf.Reshape(x, [-1]))
op("Reshape reshape", newshape="shape")(lambda _, x, shape: tf.Reshape(tensor(x), vector(shape)))
op("ensure_shape")(
    lambda _, x, shape: tf.EnsureShape(x, shape=TensorType(UNTYPED, _pattern(shape)))
)


@op("BroadcastTo broadcast_to")
def _broadcast_to(call: Call, x: Any, shape: Any) -> Value:
    x = tensor(x)
    if call.generation == 3:  # A mask's dynamic sizes are saved as None.
        shape, own = as_list(shape), sizes_of(x)
        shape = [own[at - len(shape)] if n is None else n for at, n in enumerate(shape)]
    return tf.BroadcastTo(x, vector(shape))


@op("ExpandDims expand_dims*", dim="axis")
def _expand_dims(_: Call, x: Any, axis: Any) -> Value:
    y, added = tensor(x), as_list(known(axis))
    for at in sorted([wrap_axis(at, rank_of(y) + len(added)) for at in added]):
        y = tf.ExpandDims(y, at)
    return y


@op("Squeeze squeeze*", squeeze_dims="axis")
def _squeeze(_: Call, x: Value, axis: Any = None) -> Value:
    return tf.Squeeze(x, squeeze_dims=() if axis is None else tuple(axes(x, axis)))


@op("Transpose transpose*", axes="perm")
def _transpose(_: Call, x: Value, perm: Any = None, conjugate: bool = False) -> Value:
    order = axes(x, None)[::-1] if perm is None else axes(x, perm)
    return (tf.ConjugateTranspose if conjugate else tf.Transpose)(x, order)


@op("Swapaxes linalg.matrix_transpose")
def _swap_axes(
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
    is_faulty = (3,) <= call.version < (3, 16) and call.function.backend == "tensorflow"
    if is_faulty and k % 4 == 2 and fixed_size(x, rows) != fixed_size(x, columns):
        raise Unsupported("the Keras that saved it scrambled a half turn of what is not square")
    x = tf.ReverseV2(x, [[], [columns], [rows, columns], [rows]][k % 4]) if k % 4 else x
    return _swap_axes(call, x, rows, columns) if k % 2 else x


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
        check_table(fixed_size(x, axis) + sum(known(repeats)))
        places = np.arange(fixed_size(x, axis), dtype=np.int32)
        return tf.GatherV2(x, places.repeat(known(repeats)), axis)
    fixed = counts.ints()
    return repeat(x, fixed[0] if fixed else cast_to(reshape_to(counts, []), I32), axis)


@op("reverse_sequence")
def _reverse_sequence(
    _: Call, x: Value, seq_lengths: Any, seq_axis: int, batch_axis: int | None = 0
) -> Value:
    return tf.ReverseSequence(x, integers(seq_lengths), seq_dim=seq_axis, batch_dim=batch_axis or 0)
