"""Building the shape arithmetic for sizes that may be known only at run time."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from tflower.dialects import tf
from tflower.errors import Unsupported
from tflower.ir import Shape, Value, dense, is_static
from tflower.ir.dense import SMALL
from tflower.ir.sizes import product
from tflower.ir.types import I32, I64
from tflower.kernels.checks import RANK_ADVICE

RunTimeSize: TypeAlias = int | Value
"""A number, or an i32 scalar. Ops that are built and left unused cost nothing."""

# Further than any axis is long, and near enough that 32-bit sums do not overflow.
_FARTHEST = 2**30


def ranked_shape(x: Value) -> Shape:
    if x.shape is None:
        raise Unsupported(f"the rank of its input is not known; {RANK_ADVICE}")
    return x.shape


def sizes_of(x: Value) -> list[RunTimeSize]:
    shape = ranked_shape(x)
    if is_static(shape):
        return list(shape)
    sizes = tf.Shape(x)
    return [
        size
        if isinstance(size, int)
        else tf.StridedSlice(sizes, [axis], [axis + 1], [1], shrink_axis_mask=1)
        for axis, size in enumerate(shape)
    ]


def _require_32_bits(*sizes: RunTimeSize) -> None:
    if any(isinstance(size, int) and abs(size) >= 2**31 for size in sizes):
        raise Unsupported("it needs a size that is over 32 bits")


def multiply(sizes: Iterable[RunTimeSize]) -> RunTimeSize:
    listed = list(sizes)
    known = product(size for size in listed if isinstance(size, int))
    assert isinstance(known, int)
    _require_32_bits(known)
    total: RunTimeSize = known
    for size in listed:
        if isinstance(size, Value):
            total = size * total
    return total


def as_value(size: RunTimeSize) -> Value:
    _require_32_bits(size)
    return size if isinstance(size, Value) else tf.DIALECT.make_constant(dense(size, I32))


def vector_of(sizes: Sequence[RunTimeSize]) -> Value:
    _require_32_bits(*sizes)
    if all(isinstance(size, int) for size in sizes):
        return tf.DIALECT.make_constant(dense(sizes, I32))
    return tf.Pack(*sizes)


def reshape_to(x: Value, sizes: Sequence[RunTimeSize]) -> Value:
    return tf.Reshape(x, vector_of(sizes))


def with_rank(x: Value, rank: int) -> Value:
    """For a value whose rank is not known, but must be this."""
    return tf.Reshape(x, tf.Reshape(tf.Shape(x), [rank]))


def constant_target(shape: Shape | None) -> list[int] | None:
    """The operand that makes a reshape give `shape`, if a constant can."""
    if shape is None:
        return None
    target = [size if isinstance(size, int) else -1 for size in shape]
    unknowns = target.count(-1)
    return target if unknowns == 0 or (unknowns == 1 and 0 not in target) else None


def clamped_to_i32(position: Value) -> Value:
    """For a position that may lie far outside the tensor, and must not wrap around."""
    if position.constant is not None and position.constant.size <= SMALL:
        clamped = np.clip(position.constant.array().astype(np.int64), -_FARTHEST, _FARTHEST)
        return tf.DIALECT.make_constant(dense(clamped, I32))
    if position.element is I64:
        position = tf.Maximum(tf.Minimum(position, _FARTHEST), -_FARTHEST)
    return tf.Cast(position, DstT=I32)
