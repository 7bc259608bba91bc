"""Carrying constant factors and terms past other ops, to weights that can absorb them."""

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value, one_of
from tflower.passes.constants import keeps_shape, only_number
from tflower.passes.tfl import weights
from tflower.passes.tfl.activation import PLAIN, is_plain
from tflower.rewrite import Replacement, RuleSet

streamlining = RuleSet(tfl.DIALECT)

_MOVES = (tfl.reshape, tfl.transpose)
_LONGEST_WAY = 5
_MOST_LAYERS = 8


def feeds_only_layers(x: Value) -> bool:
    """Whether every user is a layer whose weights could take over a factor of `x`."""
    return len(x.users) <= _MOST_LAYERS and all(
        user.definition in weights.SCALING_INPUTS and user.operands[1].constant is not None
        for user in x.users
    )


def _with_scaled_weights(x: Value, factor: float, steps: int) -> Value | None:
    """`x * factor`, if `x` comes from a layer by linear ops that nothing else uses."""
    op = x.op
    if op is None or not x.has_one_use or not steps:
        return None
    if op.definition in (*_MOVES, tfl.batch_matmul):
        for place in (0,) if op.definition in _MOVES else (0, 1):
            operand = op.operands[place]
            is_near = operand.op is not None and operand.op.parent is op.parent
            if is_near and (scaled := _with_scaled_weights(operand, factor, steps - 1)):
                result = op.rebuild(*op.operands[:place], scaled, *op.operands[place + 1 :])
                result.refine(x.shape)
                return result
    elif op.definition is tfl.fully_connected and is_plain(op):
        channels = op.operands[1].shape
        if channels and isinstance(channels[0], int):
            return weights.with_scaled_outputs(op, np.full(channels[0], factor, np.float32), PLAIN)
    return None


@streamlining(
    weights.SCALE(one_of(*_MOVES, tfl.batch_matmul)().once().named("source"), Const.k, **PLAIN)
)
def fold_factor_into_earlier_weights(op: Operation, source: Operation, k: Dense) -> Replacement:
    """As the scale of attention's scores goes into the projection of its queries."""
    if only_number(k) is None or not keeps_shape(source.result, k):
        return None
    factor = weights.factors_of(op, np.reshape(k.splat(), 1))
    if factor is None:
        return None
    return _with_scaled_weights(source.result, factor.item(), _LONGEST_WAY)


@streamlining(weights.SHIFT(tfl.add(weights.SOLE_LINEAR, Val.other, **PLAIN).once(), Const.k))
def fold_term_past_a_sum(op: Operation, linear: Operation, other: Value, k: Dense) -> Replacement:
    """(linear(x, w, b) + y) + k = linear(x, w, b + k) + y, as in a recurrent cell."""
    if only_number(k) is not None:  # It may be an epsilon, which the bias would round away.
        return None
    shifted = weights.with_shifted_outputs(linear, op, k, PLAIN)
    return shifted and tfl.add(shifted, other, **weights.activation_of(op))


@streamlining(
    one_of(*weights.SCALING_INPUTS)(
        weights.SCALE(Val.source, Const.k, **PLAIN).named("scale"), Const.w, Val.bias
    )
)
def fold_shared_input_factor(
    op: Operation, scale: Operation, source: Value, k: Dense, w: Dense, bias: Value
) -> Replacement:
    """As a normalisation's scale goes into each of attention's three projections."""
    if not feeds_only_layers(scale.result):
        return None
    return weights.fold_input_factor_into_weights(op, scale, source, k, w, bias)


@streamlining(
    tfl.fully_connected(
        tfl.add(one_of(tfl.mul)().named("product"), Const.k, **PLAIN).named("total"),
        Const.w,
        Val.bias,
    )
)
def fold_shared_input_term(
    op: Operation, total: Operation, product: Operation, k: Dense, w: Dense
) -> Replacement:
    if not feeds_only_layers(total.result):
        return None
    return weights.fold_input_term_into_bias(op, product, k, w)


@streamlining(
    one_of(tfl.add, tfl.sub, tfl.mul)(tfl.select_v2(Val.flags, Const.a, Const.b).once(), Const.k),
    tfl.sub(Const.k, tfl.select_v2(Val.flags, Const.a, Const.b).once()),
)
def fold_into_choices(op: Operation, flags: Value, a: Dense, b: Dense, k: Dense) -> Replacement:
    """select(c, 1, 0) * k = select(c, k, 0), as in a mask that is made for adding."""
    if not a.size == b.size == k.size == 1:
        return None
    make = tfl.DIALECT.make_constant
    choices = (
        op.rebuild(*(x if x.constant is not None else make(choice) for x in op.operands))
        for choice in (a, b)
    )
    return tfl.select_v2(flags, *choices)
