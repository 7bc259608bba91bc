"""Merging axes, for kernels that broadcast only up to some rank."""

import itertools
from collections.abc import Hashable
from functools import reduce

from tflower.dialects import tf, tfl
from tflower.dialects.tfl.dialect import broadcasts_above
from tflower.ir import Operation, Shape, Value, one_of
from tflower.kernels.checks import broadcast
from tflower.passes.tf.sizes import RunTimeSize, multiply, ranked_shape, reshape_to, sizes_of
from tflower.passes.tf_to_tfl.elementwise import ARITHMETIC, EQUALITIES, ORDERINGS
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

_KERNELS = ARITHMETIC | ORDERINGS | EQUALITIES | {tf.SelectV2: tfl.select_v2}


@prepare(one_of(*_KERNELS)())
def merge_broadcast_axes(op: Operation) -> Replacement:
    limit = _KERNELS[op.definition].max_broadcast_rank
    if limit is None or op.result.shape is None or not broadcasts_above(op, limit):
        return None
    return _with_merged_axes(op, limit, inner_rank=0)


@prepare(tf.BatchMatMulV2)
def merge_batch_axes(op: Operation, y: Value) -> Replacement:
    is_dense_layer = y.constant is not None and y.rank == 2
    limit = (tfl.fully_connected if is_dense_layer else tfl.batch_matmul).max_rank
    if (op.result.rank or 0) <= limit:
        return None
    return _with_merged_axes(op, limit, inner_rank=2)


def _with_merged_axes(op: Operation, limit: int, inner_rank: int) -> Value | None:
    """`op` at a rank within `limit`, between reshapes that leave the inner axes alone."""
    rank = len(ranked_shape(op.result))
    outer = rank - inner_rank
    shapes = [((1,) * rank + ranked_shape(x))[-rank:][:outer] for x in op.operands]
    groups = _alike_axes(shapes) + [[axis] for axis in range(outer, rank)]
    if len(groups) > limit:
        return None
    sizes = [[*[1] * rank, *sizes_of(x)][-rank:] for x in op.operands]
    merged = op.rebuild(
        *(
            reshape_to(x, [multiply(own[axis] for axis in group) for group in groups])
            for x, own in zip(op.operands, sizes, strict=True)
        )
    )
    restored: list[RunTimeSize] = [1] * rank
    for group, whole in zip(groups, sizes_of(merged), strict=True):
        for axis in group:
            spanning = (own[axis] for own in sizes if own[axis] != 1)
            restored[axis] = whole if len(group) == 1 else next(spanning)
    return reshape_to(merged, restored)


def _alike_axes(shapes: list[Shape]) -> list[list[int]]:
    """The runs of axes along which the same operands are repeated. Axes of size 1 drop out."""
    result = reduce(lambda a, b: broadcast(a, b) or (), shapes)

    def repeated(axis: int) -> Hashable:
        sizes = [shape[axis] for shape in shapes]
        if all(size in (1, result[axis]) for size in sizes):
            return tuple(size == 1 for size in sizes)
        return axis  # Only the run tells, so the axis stays on its own.

    axes = [axis for axis, size in enumerate(result) if size != 1]
    return [list(run) for _, run in itertools.groupby(axes, repeated)]
