"""Building ops on tensors of fixed shapes, at ranks that every kernel takes."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from tflower.dialects import tfl
from tflower.ir import Operation, Value
from tflower.passes.tfl.rebuilding import fixed_sizes, reshape_to


def as_result(x: Value, op: Operation) -> Value:
    return reshape_to(x, fixed_sizes(op.result))


def along(x: Value, axis: int, change: Callable[[Value], Value]) -> Value:
    """`change` gets `x` with three axes, of which the second is `axis`, and may resize that."""
    shape = fixed_sizes(x)
    before, after = shape[:axis], shape[axis + 1 :]
    changed = change(reshape_to(x, [math.prod(before), shape[axis], math.prod(after)]))
    return reshape_to(changed, [*before, fixed_sizes(changed)[1], *after])


def rows(x: Value, start: int, count: int) -> Value:
    """Of three axes, a part of the second."""
    outer, size, inner = fixed_sizes(x)
    return x if count == size else tfl.slice_(x, [0, start, 0], [outer, count, inner])


def runs(axes: Sequence[int]) -> Iterator[list[int]]:
    """The stretches in which each is one more than the last."""
    for _, run in groupby(enumerate(axes), lambda pair: pair[1] - pair[0]):
        yield [axis for _, axis in run]


def reduced(x: Value, axes: Sequence[int], reduce_rows: Callable[[Value], Value]) -> Value:
    """Adjacent axes at a time, as the second of three. The result has some axes of size 1."""
    shape = list(fixed_sizes(x))
    for run in reversed(list(runs(axes))):
        merged = [*shape[: run[0]], math.prod(shape[run[0] : run[-1] + 1]), *shape[run[-1] + 1 :]]
        x = along(reshape_to(x, merged), run[0], reduce_rows)
        shape = list(fixed_sizes(x))
    return x


def folded(x: Value, combine: Callable[[Value, Value], Value]) -> Value:
    """The second of three axes, combined half with half until one row is left."""
    odd = []
    while (size := fixed_sizes(x)[1]) > 1:
        half = size // 2
        odd += [rows(x, size - 1, 1)] * (size % 2)
        x = combine(rows(x, 0, half), rows(x, half, half))
    for row in odd:
        x = combine(x, row)
    return x
