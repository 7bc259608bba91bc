"""Recognising normalisations that LiteRT has one op for."""

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.normalization import LEAST_NORM
from tflower.ir import Const, Dense, Val, Value
from tflower.passes.tfl.activation import PLAIN
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_SQUARED_NORM = tfl.sum_(tfl.square(Val.x).once(), Const.axes, keep_dims=True).once()


@rules(tfl.mul(Val.x, tfl.rsqrt(tfl.maximum(_SQUARED_NORM, Const.least).once()).once(), **PLAIN))
def use_l2_normalization(x: Value, axes: Dense, least: Dense) -> Replacement:
    """The kernel's epsilon is fixed, at the default of `tf.math.l2_normalize`."""
    if not x.rank or axes.array().ravel().tolist() not in ([-1], [x.rank - 1]):
        return None
    is_default = least.size == 1 and least.splat() == np.float32(LEAST_NORM**2)
    return tfl.l2_normalization(x) if is_default and len(least.shape) <= x.rank else None
