"""Folding constant terms and factors into the weights and bias of a neighbouring op."""

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Array, Const, Dense, OpDef, Operation, Val, Value, dense, is_static, one_of
from tflower.ir.types import ABSENT
from tflower.passes.constants import (
    is_ordinary,
    only_number,
    per_channel,
    reciprocal,
    scales_safely,
    times_vector,
)
from tflower.passes.rounding import Rounding
from tflower.passes.tfl.activation import PLAIN
from tflower.passes.tfl.rebuilding import with_operand
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Replacement, RuleSet
from tflower.rewrite.folding import Reader, fold

canonical = RuleSet(tfl.DIALECT)
rules = RuleSet(tfl.DIALECT)

_LAYERS: dict[OpDef, int] = {
    tfl.conv_2d: 3,
    tfl.depthwise_conv_2d: 0,
    tfl.transpose_conv: 3,
    tfl.conv_3d: 0,
    tfl.conv_3d_transpose: 1,
    tfl.fully_connected: 1,
}
"""For each, how many axes of its weights follow that of the outputs."""
_ROUNDING = Rounding((tfl.floor, tfl.ceil, tfl.round_), (*_LAYERS, tfl.batch_matmul))
_LINEAR = one_of(*_LAYERS)
SOLE_LINEAR = _LINEAR(**PLAIN).once().named("linear")
SHIFT = one_of(tfl.add, tfl.sub)
SCALE = one_of(tfl.mul, tfl.div)
SCALING_INPUTS = (tfl.conv_2d, tfl.depthwise_conv_2d, tfl.conv_3d, tfl.fully_connected)
"""The layers whose weights can take over a factor of their input."""
_LARGEST_OFFSET = 16
_MOST_COPIES = 8


def _is_widely_shared(weights: Value) -> bool:
    """Each user that scales shared weights in its own way puts a copy of them in the file."""
    return len(weights.users) > _MOST_COPIES


def _bias(linear: Operation) -> Array | None:
    """None also for an op that is hybrid or ill-formed, whose weights are best left alone."""
    if not LITERT.accepts(linear):
        return None
    bias = linear.operands[-1]
    if bias.element is ABSENT:
        return np.zeros((), np.float32)
    if bias.constant is None or (linear.result.shape or ())[-1:] != (bias.constant.size,):
        return None
    return bias.constant.array().ravel()


def activation_of(op: Operation) -> dict[str, str]:
    return {name: op.attrs[name] for name in PLAIN}


def factors_of(scale: Operation, numbers: Array | None) -> Array | None:
    """What a product with these, or a division by them, multiplies by."""
    if numbers is None or scale.definition is tfl.mul:
        return numbers
    return None if _ROUNDING.follows(scale.result) else reciprocal(numbers)


def with_shifted_outputs(
    linear: Operation, shift: Operation, k: Dense, activation: dict[str, str]
) -> Value | None:
    """linear(x, w, b) + k = linear(x, w, b + k), for k that varies by channel only."""
    terms, bias = per_channel(k, linear.result.shape), _bias(linear)
    if terms is None or bias is None:
        return None
    with np.errstate(all="ignore"):
        total = bias + terms if shift.definition is tfl.add else bias - terms
    if not np.isfinite(total).all():
        return None
    return linear.rebuild(*linear.operands[:-1], total, **activation)


def with_scaled_outputs(
    linear: Operation, factors: Array | None, activation: dict[str, str]
) -> Value | None:
    """linear(x, w, b) * k = linear(x, w * k, b * k), for k that varies by channel only."""
    first, weights, *middle, given_bias = linear.operands
    bias = _bias(linear)
    if factors is None or bias is None or weights.constant is None or _is_widely_shared(weights):
        return None
    if not (scales_safely(weights.constant, factors) and scales_safely(dense(bias), factors)):
        return None
    along = factors.reshape(-1, *[1] * _LAYERS[linear.definition])
    new_bias = given_bias if given_bias.element is ABSENT else bias * factors
    return linear.rebuild(first, weights.constant.scaled(along), *middle, new_bias, **activation)


@canonical(tfl.fully_connected(Val.x, Val.weights, Const.k))
def drop_zero_bias(op: Operation, k: Dense) -> Replacement:
    return with_operand(op, 2, None) if only_number(k) == 0 and LITERT.accepts(op) else None


@canonical(tfl.fully_connected(Const.rows, Const.w, Val.bias))
def fold_without_bias(op: Operation, rows: Dense, w: Dense, bias: Value) -> Replacement:
    """The folder takes an absent operand for one that is not known, so it gets zeros."""
    if bias.element is not ABSENT or len(op.results) > 1:
        return None
    zeros = np.broadcast_to(np.zeros((), rows.element.dtype), w.shape[0])
    folded = fold(op.definition.build([rows, w, zeros], op.attrs), Reader())
    return None if folded is None else tfl.DIALECT.make_constant(folded[0])


@rules(SHIFT(SOLE_LINEAR, Const.k))
def fold_term_into_bias(op: Operation, linear: Operation, k: Dense) -> Replacement:
    return with_shifted_outputs(linear, op, k, activation_of(op))


@rules(SCALE(SOLE_LINEAR, Const.k))
def fold_factor_into_weights(op: Operation, linear: Operation, k: Dense) -> Replacement:
    factors = factors_of(op, per_channel(k, linear.result.shape))
    return with_scaled_outputs(linear, factors, activation_of(op))


@rules(
    one_of(*SCALING_INPUTS)(
        SCALE(Val.source, Const.k, **PLAIN).once().named("scale"), Const.w, Val.bias
    )
)
def fold_input_factor_into_weights(
    op: Operation, scale: Operation, source: Value, k: Dense, w: Dense, bias: Value
) -> Replacement:
    """linear(x * k, w, b) = linear(x, w * k, b), for k that varies by channel only."""
    factors = factors_of(scale, per_channel(k, source.shape)) if LITERT.accepts(op) else None
    inputs_axis = -2 if op.definition is tfl.conv_3d else -1
    if factors is None or len(factors) != w.shape[inputs_axis] or _is_widely_shared(op.operands[1]):
        return None
    # Here even one tiny factor counts: it may be what brings its channel's input into range.
    smallest = float(np.abs(factors[factors != 0]).min(initial=1))
    if not (is_ordinary(smallest) and scales_safely(w, factors)):
        return None
    return op.rebuild(source, w.scaled(factors.reshape(-1, *[1] * (-1 - inputs_axis))), bias)


@rules(
    tfl.fully_connected(
        tfl.add(one_of(tfl.mul)().named("product"), Const.k, **PLAIN).once(), Const.w, Val.bias
    )
)
def fold_input_term_into_bias(op: Operation, product: Operation, k: Dense, w: Dense) -> Replacement:
    """dense(x + k, w, b) = dense(x, w, b + w . k), as after a normalisation's offset.

    Where x is close to -k, this loses what the sum would keep. So k must be small, and x a
    product, which is as a rule rounded at that magnitude already.
    """
    terms, bias = per_channel(k, product.result.shape), _bias(op)
    if (
        terms is None
        or bias is None
        or len(terms) != w.shape[1]
        or not k.bound() <= _LARGEST_OFFSET
    ):
        return None
    with np.errstate(all="ignore"):
        total = bias + times_vector(w, terms)
    return op.rebuild(product.result, w, total) if np.isfinite(total).all() else None


@rules(
    one_of(tfl.add, tfl.sub, tfl.mul, tfl.div)(
        tfl.reshape(SOLE_LINEAR, Val.shape).once().named("reshape"), Const.k
    )
)
def apply_constant_before_reshape(
    op: Operation, linear: Operation, reshape: Operation, shape: Value, k: Dense
) -> Replacement:
    """reshape(y) + k = reshape(y + k'), where k' varies by channel only and so can be folded.

    The reshape may split the channels, as into attention heads.
    """
    before, after = linear.result.shape, reshape.result.shape
    if not before or not after or after != op.result.shape:
        return None
    for start in reversed(range(len(after))):
        tail = after[start:]
        if not is_static(tail):
            return None
        leading = k.shape[: max(0, len(k.shape) - len(tail))]
        if np.prod(tail) == before[-1] and set(leading) <= {1}:
            vector = np.broadcast_to(k.array().reshape(k.shape[len(leading) :]), tail).ravel()
            return tfl.reshape(op.rebuild(linear.result, vector), shape)
    return None
