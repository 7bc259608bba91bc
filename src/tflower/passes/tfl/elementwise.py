"""Dropping elementwise ops that do nothing, and shortening chains of them."""

import math

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.elementwise import bitcast, select
from tflower.ir import Const, Dense, OpDef, Operation, Val, Value, dense, is_static, one_of
from tflower.ir.dense import SMALL
from tflower.ir.types import F32
from tflower.passes.constants import is_small, keeps_shape, only_number, reciprocal, scalar
from tflower.passes.tfl import broadcasting
from tflower.passes.tfl.activation import PLAIN
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)
repairs = RuleSet(tfl.DIALECT)
streamlining = RuleSet(tfl.DIALECT)
_shortening = RuleSet(tfl.DIALECT)

# The right operand with which each op gives its left one, but for the sign of a zero.
_NEUTRAL: dict[OpDef, float] = {
    tfl.add: 0,
    tfl.sub: 0,
    tfl.mul: 1,
    tfl.div: 1,
    tfl.pow_: 1,
    tfl.maximum: -math.inf,
    tfl.minimum: math.inf,
    tfl.logical_and: True,
    tfl.logical_or: False,
}


@canonical(one_of(*_NEUTRAL)(Val.other, Const.k))
def drop_neutral_operand(op: Operation, other: Value, k: Dense) -> Replacement:
    if op.attrs.get("fused_activation_function", "NONE") != "NONE":
        return None
    is_neutral = only_number(k) == _NEUTRAL[op.definition]
    return other if is_neutral and keeps_shape(other, k) else None


@streamlining(
    one_of(tfl.add, tfl.mul)(
        Val.other, tfl.reshape(tfl.fill(Val.sizes, Const.k), Val.shape), **PLAIN
    )
)
def drop_neutral_filling(op: Operation, other: Value, k: Dense) -> Replacement:
    """As above, for a constant whose size the run decides."""
    is_neutral = only_number(k) == _NEUTRAL[op.definition]
    return other if is_neutral and other.has_shape_of(op.result) else None


@canonical(tfl.mul(Val.other, Const.k, **PLAIN))
def multiply_integers_by_zero(op: Operation, k: Dense) -> Replacement:
    """A float may be NaN or infinite, and then the product is NaN."""
    shape = op.result.shape
    if not k.element.is_integer or only_number(k) != 0 or not is_static(shape):
        return None
    if math.prod(shape) > max(k.size, SMALL):  # The product is the smaller form.
        return None
    return tfl.DIALECT.make_constant(dense(np.zeros(shape, k.element.dtype), k.element))


@canonical(one_of(tfl.cast, bitcast)(Val.source))
def drop_cast_to_same_type(op: Operation, source: Value) -> Replacement:
    return source if source.element is op.result.element else None


@canonical(one_of(select, tfl.select_v2)(Const.k, Val.x, Val.y))
def select_with_constant(op: Operation, k: Dense, x: Value, y: Value) -> Replacement:
    truth = only_number(k)
    chosen = x if truth else y
    return chosen if truth is not None and chosen.has_shape_of(op.result) else None


@_shortening(tfl.mul(tfl.mul(Val.inner, Const.first, **PLAIN).once(), Const.second))
def merge_factors(op: Operation, inner: Value, first: Dense, second: Dense) -> Replacement:
    """(x * a) * b = x * (a * b), if a * b neither overflows nor underflows."""
    if inner.element is not F32 or not (is_small(first) and is_small(second)):
        return None
    if np.prod(np.broadcast_shapes(first.shape, second.shape)) > max(first.size, second.size):
        return None
    with np.errstate(all="ignore"):
        merged = np.asarray(first.array() * second.array())
    return None if reciprocal(merged) is None else op.rebuild(inner, merged)


@_shortening(tfl.square(tfl.sub(Val.a, Val.b, **PLAIN).once()))
def use_squared_difference(a: Value, b: Value) -> Replacement:
    return tfl.squared_difference(a, b)


@_shortening(one_of(tfl.logical_not, tfl.neg)(one_of(tfl.logical_not, tfl.neg)(Val.inner)))
def drop_double_negation(inner: Value) -> Replacement:
    return inner


@repairs(tfl.mul(Const.k, Val.other), tfl.div(Const.k, Val.other))
def spread_lone_zero(op: Operation, k: Dense, other: Value) -> Replacement:
    """XNNPACK takes the result for that one zero, and a minimum or maximum then loses its shape."""
    if k.size != 1 or scalar(k) != 0 or op.result.shape is None:
        return None
    shape = op.result.shape
    sizes = [(size, axis) for axis, size in enumerate(shape) if isinstance(size, int) and size > 1]
    if is_static(shape) and not sizes:
        return None
    if not sizes:
        while (other.rank or 0) < len(shape):
            other = tfl.expand_dims(other, [0])
        return op.rebuild(tfl.fill(tfl.shape(other), k.reshape(())), other)
    size, axis = min(sizes)
    spread = [size if other_axis == axis else 1 for other_axis in range(len(shape))]
    zeros = np.full(spread, k.splat()) if size <= SMALL else tfl.fill(spread, k.reshape(()))
    return op.rebuild(zeros, other)


rules = _shortening + repairs + broadcasting.rules
