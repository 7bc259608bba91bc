"""Arithmetic on sizes that is done now where they are known, and else at run time."""

import operator
from collections.abc import Callable

from tflower.dialects import tf
from tflower.ir import UNKNOWN, OpDef, Value
from tflower.ir.types import I32
from tflower.passes.tf.sizes import RunTimeSize
from tflower.rewrite import Unsupported

_Operator = Callable[[RunTimeSize, RunTimeSize], RunTimeSize]


def _operator(
    now: Callable[[int, int], int], later: OpDef, neutral: int | None = None
) -> _Operator:
    def apply(a: RunTimeSize, b: RunTimeSize) -> RunTimeSize:
        if isinstance(a, int) and isinstance(b, int):
            return now(a, b)
        return a if b == neutral else later(a, b)

    return apply


plus = _operator(operator.add, tf.AddV2, 0)
minus = _operator(operator.sub, tf.Sub, 0)
quotient = _operator(operator.floordiv, tf.FloorDiv, 1)
most = _operator(max, tf.Maximum)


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
