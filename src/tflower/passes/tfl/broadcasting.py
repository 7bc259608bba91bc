"""Fitting ops to kernels that broadcast only up to some rank.

Merging axes costs next to nothing, but not every pattern allows it. Expanding the operands to the
shape of the result always works, and takes the memory for them.
"""

import itertools
from collections.abc import Hashable, Sequence
from functools import reduce

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tf.sizes import RunTimeSize, multiply, ranked_shape
from tflower.dialects.tfl.broadcasting import exceeds, reach_of
from tflower.dialects.tfl.convolution import has_channel_scales
from tflower.dialects.tfl.dialect import broadcasts_above
from tflower.dialects.tfl.elementwise import select
from tflower.ir import OpDef, Operation, Shape, Value, dense, is_static, one_of
from tflower.ir.types import C64, F64, I16, I32, I64, U16, U32
from tflower.kernels.checks import broadcast
from tflower.passes.tfl.rebuilding import rebuild, reshape_to, sizes_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)
fitting = RuleSet(tfl.DIALECT)

_OWN_LIMITS: dict[OpDef, int] = {
    op: op.max_broadcast_rank
    for op in tfl.DIALECT.ops.values()
    if isinstance(op, tfl.BuiltinOp) and op.max_broadcast_rank is not None
}
BROADCASTING = one_of(*_OWN_LIMITS)
_UNARY = [
    op for op in tfl.DIALECT.ops.values() if op.semantics.elementwise and op.operand_names == ["x"]
]
_HIGHEST_RANK = 8
_CARRIERS = {U16: I16, U32: I32, F64: I64, C64: I64}


def exceeded_rank(op: Operation) -> int | None:
    """The highest rank at which the op may broadcast, if it broadcasts above that."""
    reach = reach_of(op)
    if reach is None or not _can_be_reshaped(op):
        return None
    limit = min(reach.rank, _OWN_LIMITS[op.definition])
    is_too_high = len(ranked_shape(op.result)) > _HIGHEST_RANK
    return limit if is_too_high or exceeds(op, limit) or broadcasts_above(op, limit) else None


@fitting(BROADCASTING(), opaque=True)
def merge_broadcast_axes(op: Operation) -> Replacement:
    limit = exceeded_rank(op)
    return with_merged_axes(op, limit, inner_rank=0) if limit else None


@fitting(BROADCASTING(), opaque=True)
def expand_operands(op: Operation) -> Replacement:
    return None if exceeded_rank(op) is None else with_expanded_operands(op)


@fitting(one_of(*_UNARY)())
def flatten_operand(op: Operation, x: Value) -> Replacement:
    if (x.rank or 0) <= _HIGHEST_RANK:
        return None
    return reshape_to(op.rebuild(tfl.reshape(x, [-1])), sizes_of(x))


@fitting(tfl.batch_matmul, opaque=True)
def merge_batch_axes(op: Operation) -> Replacement:
    limit = tfl.batch_matmul.max_rank
    if not _can_be_reshaped(op) or len(ranked_shape(op.result)) <= limit:
        return None
    return with_merged_axes(op, limit, inner_rank=2)


@fitting(tfl.batch_matmul, opaque=True)
def expand_batches(op: Operation) -> Replacement:
    if not _can_be_reshaped(op):
        return None
    outer = ranked_shape(op.result)[:-2]
    if not tfl.batch_matmul.max_rank < len(outer) + 2 <= _HIGHEST_RANK:
        return None
    sizes = [[*[1] * len(outer), *sizes_of(x)][-len(outer) - 2 :] for x in op.operands]
    batch = [
        known if isinstance(known, int) else _broadcast_size(first, second)
        for known, first, second in zip(outer, *sizes, strict=False)
    ]
    stacks = []
    for x, (*_, rows, columns) in zip(op.operands, sizes, strict=True):
        target = tfl.pack(*batch, rows, columns, values_count=len(batch) + 2, axis=0)
        stacks.append(reshape_to(tfl.broadcast_to(x, target), [multiply(batch), rows, columns]))
    product = rebuild(op, *stacks)
    return reshape_to(product, [*batch, *sizes_of(product)[1:]])


def _broadcast_size(first: RunTimeSize, second: RunTimeSize) -> RunTimeSize:
    if isinstance(first, int) or isinstance(second, int):
        return second if first == 1 else first
    return tfl.select_v2(tfl.equal(first, 1), second, first)


@rules(one_of(select, *_OWN_LIMITS)())
def broadcast_implicitly(op: Operation) -> Replacement:
    """The kernel repeats its operands itself, if need be with some axes merged."""
    expansions = [operand.defined_by(tfl.broadcast_to) for operand in op.operands]
    if not any(expansions) or not _can_be_reshaped(op):
        return None
    if op.definition is select and not all(x.has_shape_of(op.result) for x in op.operands):
        return None
    compact = [e.operands[0] if e else x for e, x in zip(expansions, op.operands, strict=True)]
    if any(x.shape is None for x in compact):
        return None
    definition = tfl.select_v2 if op.definition is select else op.definition
    lean = definition.build(compact, op.attrs)
    targets = [found.operands[1] for found in expansions if found]
    if lean.result.shape != op.result.shape and not all(_spans(t, compact) for t in targets):
        return None
    limit = exceeded_rank(lean)
    return lean.result if limit is None else with_merged_axes(lean, limit, inner_rank=0)


def _spans(target: Value, operands: Sequence[Value]) -> bool:
    """Whether `target` is no more than the broadcast of the shapes of some of the operands."""
    waiting, seen = [target], {target}
    while waiting:
        part = waiting.pop()
        if both := part.defined_by(tfl.broadcast_args):
            waiting += set(both.operands) - seen
            seen.update(both.operands)
        elif read := part.defined_by(tfl.shape):
            if read.operands[0] not in operands:
                return False
        elif part.ints() not in [operand.shape for operand in operands]:
            return False
    return True


def with_expanded_operands(op: Operation) -> Value | None:
    """`op` on operands that all have the shape of its result."""
    shape = op.result.shape
    if shape is None or len(shape) > _HIGHEST_RANK or not _can_be_reshaped(op):
        return None
    target = _shape_of(op.result) if is_static(shape) else _broadcast_shapes(op.operands)
    expanded = [
        x if is_static(shape) and x.shape == shape else _expanded(x, target, shape)
        for x in op.operands
    ]
    plain = select if op.definition is tfl.select_v2 else op.definition
    return plain.build(expanded, op.attrs, results=[Value(op.result.element, shape)]).result


def _expanded(x: Value, target: Value, shape: Shape) -> Value:
    carrier = _CARRIERS.get(x.element)
    if carrier and not tfl.broadcast_to.takes(x.element):
        bits = _expanded(tfl.bitcast(x, element=carrier), target, shape)
        return tfl.bitcast(bits, element=x.element)
    return tfl.broadcast_to.build([x, target], results=[Value(x.element, shape)]).result


def _shape_of(x: Value) -> Value:
    if is_static(x.shape):
        return tfl.DIALECT.make_constant(dense(np.array(x.shape, np.int64)))
    return tfl.shape(x, out_type=I64)


def _broadcast_shapes(operands: Sequence[Value]) -> Value:
    return reduce(tfl.broadcast_args, map(_shape_of, operands))


def _can_be_reshaped(op: Operation) -> bool:
    return not any(x.shape is None or has_channel_scales(x) for x in op.operands + op.results)


def with_merged_axes(op: Operation, limit: int, inner_rank: int) -> Value | None:
    """`op` at a rank within `limit`, between reshapes that leave the inner axes alone."""
    rank = len(ranked_shape(op.result))
    outer = rank - inner_rank
    shapes = [((1,) * rank + ranked_shape(x))[-rank:][:outer] for x in op.operands]
    groups = _alike_axes(shapes) + [[axis] for axis in range(outer, rank)]
    if len(groups) > limit or not limit:
        return None
    sizes = [[*[1] * rank, *sizes_of(x)][-rank:] for x in op.operands]
    merged = rebuild(
        op,
        *(
            reshape_to(x, [multiply(own[axis] for axis in group) for group in groups])
            for x, own in zip(op.operands, sizes, strict=True)
        ),
    )
    restored: list[RunTimeSize] = [1] * rank
    for group, whole in zip(groups, sizes_of(merged), strict=True):
        for axis in group:
            spanning = (own[axis] for own in sizes if own[axis] != 1)
            restored[axis] = whole if len(group) == 1 else next(spanning)
    known = zip(ranked_shape(op.result), restored, strict=True)
    return reshape_to(merged, [size if isinstance(size, int) else read for size, read in known])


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
