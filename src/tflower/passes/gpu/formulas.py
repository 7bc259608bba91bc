"""Ops that the delegate lacks, or gets wrong, as formulas of others."""

from functools import reduce

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.normalization import LEAST_NORM
from tflower.ir import Operation, Value, one_of
from tflower.ir.types import F32, I32
from tflower.passes.gpu import limits
from tflower.passes.gpu.tensors import RANK, around, as_image, entries, fits, is_computed, sizes
from tflower.passes.tfl import older_forms
from tflower.passes.tfl.activation import activated
from tflower.passes.tfl.rebuilding import reshape_to
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)
exact = RuleSet(tfl.DIALECT)
"""Their steps must not be quantized."""

_ALL_WHOLE_FROM = 2.0**23
_MOST_NEIGHBOURS = 1024
"""Channels. The band that sums them takes the square of this."""


@rules(tfl.gelu)
def approximate_gelu_by_tanh(x: Value, approximate: bool) -> Replacement:
    return older_forms.gelu_by_arithmetic(x, approximate) if approximate else None


@rules(tfl.relu_0_to_1)
def clamp_to_one(x: Value) -> Replacement:
    """The delegate has it, but LiteRT's own check of compatibility does not."""
    return tfl.minimum(tfl.relu(x), 1.0)


@rules(tfl.leaky_relu)
def spell_out_leaky_relu(op: Operation, x: Value, alpha: float) -> Replacement:
    return tfl.relu(x) + tfl.minimum(x, 0.0) * alpha if limits.leaky_slope(op) else None


@rules(tfl.prelu)
def spell_out_prelu(x: Value, alpha: Value) -> Replacement:
    return tfl.relu(x) + tfl.minimum(x, 0.0) * alpha


@rules(tfl.softmax)
def scale_before_softmax(x: Value, beta: float) -> Replacement:
    return None if beta == 1 else tfl.softmax(x * beta, beta=1.0)


@rules(tfl.log_softmax)
def spell_out_log_softmax(x: Value) -> Replacement:
    shifted = x - tfl.reduce_max(x, [-1], keep_dims=True)
    return shifted - tfl.log(tfl.sum_(tfl.exp(shifted), [-1], keep_dims=True))


@rules(tfl.l2_normalization)
def spell_out_l2_normalization(x: Value) -> Replacement:
    norm = tfl.sqrt(tfl.sum_(tfl.square(x), [-1], keep_dims=True))
    return x / tfl.maximum(norm, LEAST_NORM)


@rules(tfl.l2_pool_2d)
def pool_squares(op: Operation, x: Value) -> Replacement:
    window = op.attrs | {"fused_activation_function": "NONE"}
    return activated(op, tfl.sqrt(tfl.average_pool_2d(tfl.square(x), **window)))


@rules(tfl.local_response_normalization)
def sum_neighbours_by_convolving(
    x: Value, radius: int, bias: float, alpha: float, beta: float
) -> Replacement:
    channels = np.arange(sizes(x)[-1])
    if x.rank != RANK or len(channels) > _MOST_NEIGHBOURS:
        return None
    band = (abs(channels[:, None] - channels) <= radius) * np.float32(alpha)
    biases = np.full(len(channels), bias, np.float32)
    sums = tfl.conv_2d(tfl.square(x), band[:, None, None], biases, padding="VALID")
    return x * tfl.pow_(sums, -beta)


@rules(tfl.add_n)
def add_in_turn(op: Operation) -> Replacement:
    return reduce(tfl.add, op.operands)


@exact(tfl.floor)
def floor_by_casting(x: Value) -> Replacement:
    """FLOOR is parsed, but only OpenGL has a kernel for it. A cast rounds towards 0."""
    shape = sizes(x)
    if not fits(x) or x.rank == 2:  # SELECT_V2 takes no matrix.
        x = as_image(x)
    small = tfl.select_v2(tfl.less(tfl.abs_(x), _ALL_WHOLE_FROM), x, 0.0)
    cut = tfl.cast(tfl.cast(small, element=I32), element=F32)
    down = tfl.select_v2(tfl.greater(cut, small), cut - 1.0, cut)
    return reshape_to(tfl.select_v2(tfl.equal(cut, small), x, down), shape)


@exact(tfl.ceil)
def ceil_by_floor(x: Value) -> Replacement:
    return -tfl.floor(-x)


@exact(tfl.floor_div)
def floor_the_quotient(x: Value, y: Value) -> Replacement:
    return tfl.floor(x / y)


@exact(one_of(tfl.arg_max, tfl.arg_min)())
def find_first_extreme(op: Operation, x: Value, axis: Value) -> Replacement:
    if op.result.element is not I32 or is_computed(axis) or not fits(op.result):
        return None
    lines = around(x, entries(axis)[0] % len(sizes(x)))
    length = sizes(lines)[2]
    if length > _ALL_WHOLE_FROM:
        return None
    extreme = tfl.reduce_max if op.definition is tfl.arg_max else tfl.reduce_min
    is_extreme = tfl.equal(lines, extreme(lines, [2], keep_dims=True))
    # The first has the most places after it. Without a match, the result is still a position.
    following = np.arange(length, dtype=np.float32)[::-1].reshape(1, 1, length, 1)
    marks = tfl.cast(is_extreme, element=F32) * following
    first = tfl.sub(length - 1.0, tfl.reduce_max(marks, [2], keep_dims=True))
    return tfl.cast(reshape_to(first, sizes(op.result)), element=I32)
