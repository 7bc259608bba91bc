"""Doing without the kernels where a tensor has no elements, since some of them fail on that."""

import numpy as np

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import RunTimeSize, sizes_of, vector_of
from tflower.ir import Array, Operation, Size, Value, dense, one_of
from tflower.ir.types import I32, STRING
from tflower.kernels.creation import zero_of
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

_COMPUTING = [
    definition
    for definition in tf.DIALECT.ops.values()
    if definition.semantics.kernel and not definition.is_stateful
    if definition not in (tf.Const, tf.Fill)
]


def _is_empty(x: Value) -> bool:
    return 0 in (x.shape or ())


def _filled(op: Operation, result: Value, number: Array) -> Value | None:
    """None unless each size of the result is static, or that of an operand."""
    known: dict[Size, RunTimeSize] = {}
    for x in op.operands:
        if x.shape is not None:
            known.update(zip(x.shape, sizes_of(x), strict=True))
    if result.shape is None or not all(isinstance(n, int) or n in known for n in result.shape):
        return None
    sizes = [size if isinstance(size, int) else known[size] for size in result.shape]
    return tf.Fill(vector_of(sizes), dense(number, result.element))


@prepare(one_of(*_COMPUTING)())
def fill_empty_results(op: Operation) -> Replacement:
    if not op.results or not all(map(_is_empty, op.results)):
        return None
    if not all(x.element.is_number or x.element is STRING for x in op.operands):
        return None
    if not all(tfl.fill.takes(result.element) for result in op.results):
        return None  # The casts around such a fill would have empty results in turn.
    filled = [_filled(op, result, zero_of(result.element.dtype)) for result in op.results]
    return None if None in filled else filled


@prepare(one_of(tf.DepthToSpace, tf.SpaceToDepth)(data_format="NHWC"))
def move_no_blocks(op: Operation, x: Value, block_size: int) -> Replacement:
    if x.rank != 4 or not _is_empty(x):
        return None
    blocks = dense([1, block_size, block_size, 1], I32)
    depth = dense([1, 1, 1, block_size**2], I32)
    more, fewer = (blocks, depth) if op.definition is tf.DepthToSpace else (depth, blocks)
    return tf.Reshape(x, tf.FloorDiv(tf.Mul(tf.Shape(x), more), fewer))


@prepare(one_of(*tf.REDUCTIONS)())
def reduce_no_elements(op: Operation, x: Value) -> Replacement:
    kernel = op.definition.semantics.kernel
    if not (kernel and _is_empty(x) and x.element.is_number):
        return None
    with np.errstate(all="ignore"):
        return _filled(op, op.result, kernel(np.empty(0, x.element.dtype), np.array(0), False))


@prepare(tf.GatherNd)
def repeat_for_indices_without_coordinates(params: Value, positions: Value) -> Replacement:
    if not positions.shape or positions.shape[-1] != 0:
        return None
    return tf.BroadcastTo(params, vector_of([*sizes_of(positions)[:-1], *sizes_of(params)]))


@prepare(one_of(tf.MatMul, tf.BatchMatMul, tf.BatchMatMulV2, tf.BatchMatMulV3)())
def add_up_no_products(op: Operation) -> Replacement:
    if not any(map(_is_empty, op.operands)):
        return None
    return _filled(op, op.result, zero_of(op.result.element.dtype))
