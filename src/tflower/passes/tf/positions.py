"""Arithmetic on positions and counts, done now where they are known, and else at run time."""

import operator
from collections.abc import Callable, Sequence

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import (
    RunTimeSize,
    as_value,
    multiply,
    ranked_shape,
    reshape_to,
    sizes_of,
    vector_of,
)
from tflower.ir import UNKNOWN, OpDef, Value
from tflower.ir.types import I32
from tflower.rewrite import Unsupported

_Operator = Callable[[RunTimeSize, RunTimeSize], RunTimeSize]


def _operator(
    now: Callable[[int, int], int], later: OpDef, neutral: int | None = None
) -> _Operator:
    def apply(a: RunTimeSize, b: RunTimeSize) -> RunTimeSize:
        if isinstance(a, int) and isinstance(b, int):
            return now(a, b)
        if any(isinstance(size, int) and abs(size) >= 2**31 for size in (a, b)):
            raise Unsupported("it needs a size that is over 32 bits")
        return a if b == neutral else later(a, b)

    return apply


plus = _operator(operator.add, tf.AddV2, 0)
minus = _operator(operator.sub, tf.Sub, 0)
quotient = _operator(operator.floordiv, tf.FloorDiv, 1)
most = _operator(max, tf.Maximum)
least = _operator(min, tf.Minimum)


def entries(sizes: Value, count: int) -> list[RunTimeSize]:
    """The elements of a tensor that has this many."""
    if any(abs(size) >= 2**31 for size in sizes.ints() or ()):
        raise Unsupported("it needs a size that is over 32 bits")
    known, narrow = sizes.entries() or [UNKNOWN] * count, tf.Cast(sizes, DstT=I32)
    flat = narrow if sizes.rank == 1 else tf.Reshape(narrow, [-1])
    return [
        size
        if isinstance(size, int)
        else tf.StridedSlice(flat, [place], [place + 1], [1], shrink_axis_mask=1)
        for place, size in enumerate(known)
    ]


def in_i32(positions: Value) -> Value:
    """For positions that are an error unless they are inside a tensor."""
    return cast_to(positions, I32)


def with_leading_axis(x: Value, merged: int) -> Value:
    """The first `merged` axes, which may be none, as one."""
    sizes = sizes_of(x)
    return x if merged == 1 else reshape_to(x, [multiply(sizes[:merged]), *sizes[merged:]])


def flattened(x: Value) -> Value:
    return with_leading_axis(x, len(ranked_shape(x)))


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
