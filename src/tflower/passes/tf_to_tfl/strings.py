"""Moving strings with ops whose kernels lack them: the op moves positions in a table instead."""

from itertools import accumulate

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of
from tflower.ir import Operation, Value, dense, is_static, one_of
from tflower.ir.types import I32, STRING
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

_WITHOUT_STRINGS = one_of(
    tf.BroadcastTo,
    tf.ConcatV2,
    tf.GatherV2,
    tf.MirrorPad,
    tf.OneHot,
    tf.Pack,
    tf.PadV2,
    tf.ReverseSequence,
    tf.ReverseV2,
    tf.Select,
    tf.SelectV2,
    tf.Slice,
    tf.Split,
    tf.SplitV,
    tf.Transpose,
    tf.Unpack,
)
_WITH_STRINGS = (
    tf.ExpandDims,
    tf.Fill,
    tf.GatherNd,
    tf.Reshape,
    tf.Slice,
    tf.Squeeze,
    tf.StridedSlice,
    tf.Tile,
)


def _own_positions(x: Value) -> tuple[Value, Value]:
    if (gather := x.defined_by(tf.GatherV2)) and gather.operands[0].rank == 1:
        vector, positions, _ = gather.operands
        reshape = vector.defined_by(tf.Reshape)
        return reshape.operands[0] if reshape else vector, tf.Cast(positions, DstT=I32)
    sizes = sizes_of(x)
    return x, reshape_to(tf.Range(0, multiply(sizes), 1), sizes)


def _as_lookup(x: Value) -> tuple[Value, Value]:
    """The tensor that the strings of `x` come from, and their positions in it once it is flat."""
    steps = []
    while step := x.defined_by(*_WITH_STRINGS):
        steps.append(step)
        x = next(value for value in step.operands if value.element is STRING)
    table, places = _own_positions(x)
    for step in reversed(steps):
        places = step.rebuild(*(places if v.element is STRING else v for v in step.operands))
    return table, places


def _joined(tables: list[Value]) -> tuple[Value, dict[Value, int]] | None:
    """One vector of all their strings, and where each starts. No kernel can make it at run time."""
    if len(tables) == 1:
        return tf.Reshape(tables[0], [-1]), {tables[0]: 0}
    parts = [table.constant.array().ravel() for table in tables if table.constant is not None]
    if len(parts) < len(tables):
        return None
    starts = accumulate(map(len, parts), initial=0)
    whole = tf.DIALECT.make_constant(dense(np.concatenate(parts), STRING))
    return whole, dict(zip(tables, starts, strict=False))


def _has_kernel(op: Operation) -> bool:
    """SLICE forgets that a size of its strings is dynamic, and fails when that changes."""
    if op.definition is tf.Slice:
        return is_static(op.result.shape)
    return op.definition is tf.GatherV2 and op.operands[0].rank == 1


@prepare(_WITHOUT_STRINGS())
def move_positions_of_strings(op: Operation) -> Replacement:
    if op.results[0].element is not STRING or _has_kernel(op):
        return None
    lookups = {x: _as_lookup(x) for x in op.operands if x.element is STRING}
    joined = _joined(list(dict.fromkeys(table for table, _ in lookups.values())))
    if joined is None:
        return None
    whole, starts = joined
    positions = {x: places + starts[table] for x, (table, places) in lookups.items()}
    moved = op.definition.build([positions.get(x, x) for x in op.operands], op.attrs)
    return [tf.GatherV2(whole, places, 0) for places in moved.results]


@prepare(tf.Pad)
def pad_with_empty_strings(x: Value, paddings: Value) -> Replacement:
    return tf.PadV2(x, paddings, dense(b"", STRING)) if x.element is STRING else None
