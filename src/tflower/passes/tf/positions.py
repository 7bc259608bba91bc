"""Building the arithmetic on the indices of scatters, segments and diagonals."""

from collections.abc import Sequence

from tflower.dialects import tf
from tflower.ir import Value
from tflower.ir.types import I32
from tflower.passes.tf.sizes import (
    RunTimeSize,
    as_value,
    multiply,
    ranked_shape,
    reshape_to,
    sizes_of,
    vector_of,
)
from tflower.rewrite import Unsupported


def in_i32(positions: Value) -> Value:
    """For positions that are an error unless they are inside a tensor."""
    return positions if positions.element is I32 else tf.Cast(positions, DstT=I32)


def with_leading_axis(x: Value, merged: int) -> Value:
    """The first `merged` axes, which may be none, as one."""
    sizes = sizes_of(x)
    return x if merged == 1 else reshape_to(x, [multiply(sizes[:merged]), *sizes[merged:]])


def one_longer(x: Value, axis: int) -> Value:
    """With zeros at the end of that axis."""
    return tf.Pad(x, [[0, int(place == axis)] for place in range(len(ranked_shape(x)))])


def index_depth(positions: Value) -> int:
    """The number of coordinates in each index."""
    depth = ranked_shape(positions)[-1]
    if not isinstance(depth, int):
        raise Unsupported("the number of coordinates in each of its indices is not static")
    if depth == 0:
        raise Unsupported("its indices have no coordinates")
    return depth


def flat_places(positions: Value, sizes: Sequence[RunTimeSize]) -> Value:
    """Each index into these axes as one number, in row-major order."""
    strides = [multiply(sizes[axis + 1 :]) for axis in range(len(sizes))]
    if len(sizes) == 1:
        return reshape_to(in_i32(positions), sizes_of(positions)[:-1])
    return tf.Sum(in_i32(positions) * vector_of(strides), -1)


def as_scalar(number: Value) -> Value:
    """A size or a position in a tensor of one element, as an i32 scalar."""
    return reshape_to(in_i32(number), [])


def count_up_to(size: RunTimeSize) -> Value:
    return tf.Range(0, size, 1)


def clipped(positions: Value, size: RunTimeSize) -> Value:
    """The nearest positions that an axis of this size has."""
    return tf.Maximum(tf.Minimum(positions, as_value(size) - 1), 0)


def count_from_ids(ids: Value) -> Value:
    """One more than the highest in a vector, or 0 if it is empty."""
    highest = tf.Max(in_i32(ids), 0)
    (length,) = ranked_shape(ids)
    return (highest if isinstance(length, int) and length else tf.Maximum(highest, -1)) + 1
