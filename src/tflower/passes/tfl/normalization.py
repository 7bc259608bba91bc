"""Recognising normalisations, and arranging them so that their constants fold."""

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.normalization import LEAST_NORM
from tflower.ir import Const, Dense, Operation, Val, Value, one_of
from tflower.ir.sizes import product
from tflower.ir.types import F32
from tflower.passes.constants import is_ordinary, per_channel
from tflower.passes.tfl.activation import PLAIN, is_plain
from tflower.passes.tfl.factors import feeds_only_layers
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)
streamlining = RuleSet(tfl.DIALECT)

_SQUARED_NORM = tfl.sum_(tfl.square(Val.x).once(), Const.axes, keep_dims=True).once()


@rules(tfl.mul(Val.x, tfl.rsqrt(tfl.maximum(_SQUARED_NORM, Const.least).once()).once(), **PLAIN))
def use_l2_normalization(x: Value, axes: Dense, least: Dense) -> Replacement:
    """The kernel's epsilon is fixed, at the default of `tf.math.l2_normalize`."""
    if not x.rank or axes.array().ravel().tolist() not in ([-1], [x.rank - 1]):
        return None
    is_default = least.size == 1 and least.splat() == np.float32(LEAST_NORM**2)
    return tfl.l2_normalization(x) if is_default and len(least.shape) <= x.rank else None


_SHIFTED = tfl.sub(Const.offset, tfl.mul(Val.centre, Val.scale, **PLAIN).once(), **PLAIN)


@streamlining(
    tfl.add(tfl.mul(Val.values, Val.scale, **PLAIN).once(), _SHIFTED.once().named("shift"))
)
def centre_before_scaling(
    op: Operation, shift: Operation, values: Value, centre: Value, scale: Value, offset: Dense
) -> Replacement:
    """x * s + (b - m * s) = (x - m) * s + b. The first pays only where the shift is small."""
    if op.result.element is not F32 or not shift.result.has_shape_of(values):
        return None
    return op.rebuild((values - centre) * scale, offset)


@streamlining(
    tfl.mul(
        Val.centred, tfl.mul(one_of(tfl.rsqrt)().named("root"), Const.k, **PLAIN).once(), **PLAIN
    )
)
def scale_last(op: Operation, centred: Value, root: Operation, k: Dense) -> Replacement:
    """x * (r * k) = (x * r) * k, where the next layers can take k."""
    if per_channel(k, centred.shape) is None or not feeds_only_layers(op.result):
        return None
    return centred * root.result * k if is_ordinary(k.bound()) else None


_VARIANCE = tfl.mean(tfl.square(Val.centred), Const.same_axes, keep_dims=True)
_INVERSE_DEVIATION = tfl.rsqrt(tfl.add(_VARIANCE, Const.epsilon, **PLAIN))


@streamlining(tfl.reshape(tfl.mul(Val.centred, _INVERSE_DEVIATION, **PLAIN).once(), Val.shape))
def normalise_rows_in_place(
    op: Operation, centred: Value, same_axes: Dense, epsilon: Dense
) -> Replacement:
    """tf-keras writes a layer norm as a batch norm of [1, rows, channels, 1], between reshapes."""
    sub = centred.defined_by(tfl.sub)
    mean = sub and sub.operands[1].defined_by(tfl.mean)
    stacking = sub and sub.operands[0].defined_by(tfl.reshape)
    if not (sub and mean and stacking) or not is_plain(sub):
        return None
    x, stack = stacking.operands[0], stacking.result
    if mean.operands[0] is not stack or not mean.attrs["keep_dims"] or epsilon.size != 1:
        return None
    if not x.shape or not x.has_shape_of(op.result) or not centred.has_shape_of(stack):
        return None
    if stack.shape != (1, product(x.shape[:-1]), x.shape[-1], 1) or len(epsilon.shape) > 4:
        return None
    if not mean.operands[1].ints() == tuple(same_axes.array().ravel()) == (0, 2, 3):
        return None
    rows = x - tfl.mean(x, [len(x.shape) - 1], keep_dims=True)
    variance = tfl.mean(tfl.square(rows), [len(x.shape) - 1], keep_dims=True)
    return rows * tfl.rsqrt(variance + epsilon.reshape(()))
