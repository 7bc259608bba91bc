"""Shortening chains of elementwise ops."""

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value, one_of
from tflower.ir.types import F32
from tflower.passes.tfl.constants import PLAIN, is_small, reciprocal, scalar
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)


@rules(tfl.mul(tfl.mul(Val.inner, Const.first, **PLAIN).once(), Const.second))
def merge_factors(op: Operation, inner: Value, first: Dense, second: Dense) -> Replacement:
    """(x * a) * b = x * (a * b), if a * b neither overflows nor underflows."""
    if inner.element is not F32 or not (is_small(first) and is_small(second)):
        return None
    if np.prod(np.broadcast_shapes(first.shape, second.shape)) > max(first.size, second.size):
        return None
    with np.errstate(all="ignore"):
        merged = np.asarray(first.array() * second.array())
    return None if reciprocal(merged) is None else op.rebuild(inner, merged)


@rules(tfl.square(tfl.sub(Val.a, Val.b, **PLAIN).once()))
def use_squared_difference(a: Value, b: Value) -> Replacement:
    return tfl.squared_difference(a, b)


@rules(one_of(tfl.logical_not, tfl.neg)(one_of(tfl.logical_not, tfl.neg)(Val.inner)))
def drop_double_negation(inner: Value) -> Replacement:
    return inner


@rules(tfl.mul(Const.k, Val.other), tfl.div(Const.k, Val.other))
def spread_lone_zero(op: Operation, k: Dense, other: Value) -> Replacement:
    """XNNPACK takes the result for that one zero, and a minimum or maximum then loses its shape."""
    if k.size != 1 or scalar(k) != 0 or op.result.shape is None:
        return None
    shape = op.result.shape
    sizes = [(size, axis) for axis, size in enumerate(shape) if isinstance(size, int) and size > 1]
    if not sizes:
        return None
    size, axis = min(sizes)
    spread = [size if other_axis == axis else 1 for other_axis in range(len(shape))]
    return op.rebuild(np.full(spread, k.splat()), other)
