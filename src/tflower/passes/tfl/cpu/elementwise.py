"""Elementwise ops in fewer passes over the data, and with longer runs."""

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value, one_of
from tflower.ir.types import F32
from tflower.passes.constants import per_channel
from tflower.passes.tfl.activation import PLAIN
from tflower.passes.tfl.sizes import is_large, supposed_count
from tflower.passes.tfl.weights import activation_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_SHORT_RUN = 16
_LONGEST_RUN = 1 << 12
_FEWEST_RUNS = 256


@rules(tfl.add(tfl.mul(Val.image, Const.k, **PLAIN).once(), Const.b))
def scale_and_shift_in_one_pass(op: Operation, image: Value, k: Dense, b: Dense) -> Replacement:
    """As for a batch norm that comes before its convolution."""
    factors, terms = per_channel(k, image.shape), per_channel(b, image.shape)
    if factors is None or terms is None or len(factors) <= _SHORT_RUN or not is_large(image):
        return None
    if image.rank != 4 or any(user.definition is not tfl.conv_2d for user in op.result.users):
        return None
    weights = factors.reshape(1, 1, 1, -1)
    return tfl.depthwise_conv_2d(
        image, weights, terms, padding="VALID", depth_multiplier=1, **activation_of(op)
    )


@rules(one_of(tfl.add, tfl.sub, tfl.mul, tfl.div)(Val.rows, Const.k))
def repeat_a_short_constant(op: Operation, rows: Value, k: Dense) -> Replacement:
    """XNNPACK calls its kernel once for each run of the constant, such as three colours."""
    shape = rows.shape or ()
    values = per_channel(k, shape) if 1 < k.size <= _SHORT_RUN and len(shape) > 2 else None
    if values is None or supposed_count(shape[:-1]) < _FEWEST_RUNS:
        return None
    width = shape[-2]
    if not isinstance(width, int) or not _SHORT_RUN < width * k.size <= _LONGEST_RUN:
        return None
    return op.rebuild(rows, np.tile(values, (width, 1))) if rows.element is F32 else None
