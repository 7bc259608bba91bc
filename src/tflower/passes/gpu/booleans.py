"""Booleans as floats: the delegate can only make them, and select by them.

Each rule ends in a cast to booleans, which the next one takes off again.
"""

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.elementwise import select
from tflower.ir import OpDef, Operation, Value, dense, one_of
from tflower.ir.types import BOOL, F32
from tflower.passes.gpu import limits
from tflower.passes.gpu.moving import MOVES
from tflower.passes.gpu.tensors import fits
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_ON_ONES: dict[OpDef, OpDef] = {
    tfl.logical_and: tfl.minimum,
    tfl.logical_or: tfl.maximum,
    tfl.not_equal: tfl.squared_difference,
}
_REDUCTIONS: dict[OpDef, OpDef] = {tfl.reduce_all: tfl.reduce_min, tfl.reduce_any: tfl.reduce_max}


def _choice(x: Value, true: float, false: float) -> Value:
    if x.constant is not None:
        return tfl.DIALECT.make_constant(dense(np.where(x.constant.array(), true, false), F32))
    return tfl.select_v2(x, dense(true, F32), dense(false, F32))


def ones(x: Value) -> Value:
    return _choice(x, 1, 0)


def as_booleans(x: Value) -> Value:
    return tfl.cast(x, element=BOOL)


def _nonzero(x: Value) -> Value | None:
    """Floats that are 0 just where `x` is false."""
    made = x.defined_by(tfl.cast)
    if made and made.operands[0].element is F32:
        return made.operands[0]
    return ones(x) if fits(x) or x.constant is not None else None


@rules(one_of(*limits.COMPARISONS)(), opaque=True)
def select_by_comparison(op: Operation, x: Value, y: Value) -> Replacement:
    if x.element is not F32 or not limits.comparison(op):
        return None
    return as_booleans(ones(op.rebuild(x, y)))


@rules(tfl.cast)
def select_one_or_zero(op: Operation, x: Value) -> Replacement:
    if x.element is not BOOL:
        return None
    return ones(x) if op.result.element is F32 else None


@rules(tfl.logical_not)
def negate_by_selecting(x: Value) -> Replacement:
    return as_booleans(_choice(x, 0, 1))


@rules(one_of(*_ON_ONES)())
def combine_ones(op: Operation, x: Value, y: Value) -> Replacement:
    return as_booleans(_ON_ONES[op.definition](ones(x), ones(y))) if x.element is BOOL else None


@rules(tfl.equal)
def equal_as_not_different(x: Value, y: Value) -> Replacement:
    return tfl.logical_not(tfl.not_equal(x, y)) if x.element is BOOL else None


@rules(one_of(*_REDUCTIONS)())
def reduce_ones(op: Operation, x: Value, axes: Value) -> Replacement:
    return as_booleans(_REDUCTIONS[op.definition](ones(x), axes, **op.attrs))


@rules(one_of(select, tfl.select_v2)())
def select_ones(op: Operation, condition: Value, x: Value, y: Value) -> Replacement:
    return as_booleans(op.rebuild(condition, ones(x), ones(y))) if x.element is BOOL else None


@rules(one_of(*MOVES)())
def move_as_floats(op: Operation) -> Replacement:
    if op.result.element is not BOOL:
        return None
    operands = [_nonzero(x) if x.element is BOOL else x for x in op.operands]
    if None in operands:
        return None
    return [as_booleans(moved) for moved in op.definition.build(operands, op.attrs).results]
