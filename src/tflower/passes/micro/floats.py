"""Float ops that micro lacks, in those that it has."""

import math
from functools import reduce

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Const, Dense, OpDef, Operation, Val, Value, dense, one_of
from tflower.ir.types import ABSENT, F32, I32
from tflower.passes.constants import keeps_shape, scalar
from tflower.passes.micro.building import as_result, folded, reduced
from tflower.passes.micro.limits import axes_of
from tflower.passes.tfl.activation import activated
from tflower.passes.tfl.older_forms import gelu_by_arithmetic
from tflower.passes.tfl.rebuilding import fixed_sizes, reshape_to
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)
"""These quantize as well as the ops that they replace."""
unrounded = RuleSet(tfl.DIALECT)
"""The steps of these must stay in float, so they wait until the model is quantized."""

BOUNDS: dict[OpDef, tuple[float, float]] = {tfl.relu_0_to_1: (0, 1), tfl.relu_n1_to_1: (-1, 1)}
_MOST_FACTORS = 16
_MOST_TABULATED = 32
_NORMAL_LOGARITHM = -math.log(np.finfo(np.float32).tiny)
_MOST_RANKED = 128
_LOWEST = float(np.finfo(np.float32).min)
_ATAN_TERMS = 9
"""Of the Taylor series, which is then within 3e-9 up to tan(π/8)."""


@rules(one_of(*BOUNDS)())
def clamp_between_extremes(op: Operation, x: Value) -> Replacement:
    low, high = map(float, BOUNDS[op.definition])
    return tfl.minimum(tfl.maximum(x, low), high) if x.element is F32 else None


@rules(tfl.prelu)
def add_scaled_negatives(x: Value, alpha: Value) -> Replacement:
    return tfl.relu(x) + tfl.minimum(x, 0.0) * alpha if x.element is F32 else None


def _power(x: Value, exponent: int) -> Value:
    if exponent == 1:
        return x
    half = _power(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


@rules(tfl.pow_(Val.base, Const.k))
def multiply_out_power(base: Value, k: Dense) -> Replacement:
    exponent = k.splat()
    if exponent is None or not keeps_shape(base, k) or base.element not in (F32, I32):
        return None
    return _power(base, int(exponent)) if exponent in range(1, _MOST_FACTORS + 1) else None


@rules(tfl.conv_3d(Val.x, Const.weights, Val.bias))
def add_up_planes(
    op: Operation, x: Value, weights: Dense, bias: Value, padding: str
) -> Replacement:
    """Each plane of the filter is a convolution in two dimensions, with depth as the batch."""
    batch, depth, *plane = fixed_sizes(x)
    steps, stride, gap = (
        fixed_sizes(op.result)[1],
        op.attrs["stride_d"],
        op.attrs["dilation_d_factor"],
    )
    reach = (steps - 1) * stride + 1
    missing = max(reach + (weights.shape[0] - 1) * gap - depth, 0) if padding == "SAME" else 0
    stack = reshape_to(x, [batch, depth, math.prod(plane)])
    if missing:
        stack = tfl.pad(stack, [[0, 0], [missing // 2, missing - missing // 2], [0, 0]])
    shared = ("padding", "stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor")
    zeros, terms = np.zeros(weights.shape[-1], np.float32), []
    for place, taps in enumerate(weights.array()):
        bounds = [0, place * gap, 0], [batch, place * gap + reach, math.prod(plane)]
        images = reshape_to(tfl.strided_slice(stack, *bounds, [1, stride, 1]), [-1, *plane])
        offset = zeros if place or bias.element is ABSENT else bias
        kernel = np.ascontiguousarray(taps.transpose(3, 0, 1, 2))
        terms.append(tfl.conv_2d(images, kernel, offset, **{n: op.attrs[n] for n in shared}))
    return as_result(activated(op, reduce(tfl.add, terms)), op)


@unrounded(tfl.gelu)
def expand_gelu(x: Value, approximate: bool) -> Replacement:
    return gelu_by_arithmetic(x, approximate) if x.element is F32 else None


@unrounded(tfl.sign)
def subtract_comparisons(x: Value) -> Replacement:
    if x.element not in (F32, I32):
        return None
    above, below = (tfl.cast(test(x, 0), element=x.element) for test in (tfl.greater, tfl.less))
    return above - below


@unrounded(tfl.pow_(Const.k, Val.y))
def look_up_whole_powers(k: Dense, y: Value) -> Replacement:
    """By logarithms alone, 10 ** 7 is 9,999,997."""
    base = scalar(k) if y.element is F32 and keeps_shape(y, k) else None
    if base is None or base == 1 or not 0 < base < math.inf:
        return None
    most = min(_MOST_TABULATED, int(_NORMAL_LOGARITHM / abs(math.log(base))))
    powers = (float(base) ** np.arange(-most, most + 1)).astype(np.float32)
    whole = tfl.select_v2(tfl.less_equal(tfl.abs_(y), float(most)), tfl.round_(y), 0.0)
    nearest = tfl.gather(powers, tfl.cast(whole, element=I32) + most)
    return nearest * tfl.exp((y - whole) * math.log(base))


@unrounded(tfl.pow_)
def raise_by_logarithm(x: Value, y: Value) -> Replacement:
    if x.element is not F32:
        return None
    exponent = scalar(y.constant) if y.constant and keeps_shape(x, y.constant) else None
    if exponent is not None and abs(exponent) == 0.5:
        return tfl.sqrt(x) if exponent > 0 else tfl.rsqrt(x)
    if exponent is not None and exponent != np.floor(exponent):
        return tfl.exp(tfl.log(x) * y)
    size, is_whole = tfl.exp(tfl.log(tfl.abs_(x)) * y), tfl.equal(tfl.floor(y), y)
    # 2 ** 3 must not be just under 8, which a cast would truncate.
    is_count = tfl.logical_and(is_whole, tfl.greater(y, 0.0))
    is_count = tfl.logical_and(is_count, tfl.equal(tfl.floor(x), x))
    size = tfl.select_v2(is_count, tfl.round_(size), size)
    # Of a negative base, only whole powers are real, and the odd ones negative.
    flip = tfl.select_v2(is_whole, tfl.floor_mod(y, 2.0) * -2.0 + 1.0, math.nan)
    signed = tfl.select_v2(tfl.less(x, 0.0), size * flip, size)
    return tfl.select_v2(tfl.logical_or(tfl.equal(y, 0.0), tfl.equal(x, 1.0)), 1.0, signed)


@unrounded(tfl.atan2)
def sum_arctangent_series(y: Value, x: Value) -> Replacement:
    if x.element is not F32:
        return None
    height, width = tfl.abs_(y), tfl.abs_(x)
    is_steep = tfl.greater(height, width)
    low, high = tfl.select_v2(is_steep, width, height), tfl.select_v2(is_steep, height, width)
    # Equal sides might give 0 / 0 or inf / inf.
    diagonal = tfl.cast(tfl.greater(low, 0.0), element=F32)
    ratio = tfl.select_v2(tfl.equal(low, high), diagonal, low / high)
    halved = ratio / (tfl.sqrt(ratio * ratio + 1.0) + 1.0)
    square = halved * halved
    *terms, last = (2 * (-1) ** n / (2 * n + 1) for n in range(_ATAN_TERMS))
    series = square * last
    for term in reversed(terms[1:]):
        series = (series + term) * square
    angle = (series + terms[0]) * halved
    angle = tfl.select_v2(is_steep, tfl.sub(math.pi / 2, angle), angle)
    angle = tfl.select_v2(_has_minus(x), tfl.sub(math.pi, angle), angle)
    return tfl.select_v2(_has_minus(y), -angle, angle)


def _has_minus(x: Value) -> Value:
    """Of -0 too."""
    return tfl.logical_or(tfl.less(x, 0.0), tfl.less(1.0 / x, 0.0))


@unrounded(tfl.local_response_normalization)
def sum_shifted_squares(
    op: Operation, x: Value, radius: int, bias: float, alpha: float, beta: float
) -> Replacement:
    *outer, channels = fixed_sizes(x)
    squares = reshape_to(x * x, [1, math.prod(outer), channels, 1])
    taps = np.full((1, 1, 2 * min(radius, channels - 1) + 1, 1), alpha, np.float32)
    sums = tfl.conv_2d(squares, taps, np.full(1, bias, np.float32), padding="SAME")
    return x * tfl.pow_(as_result(sums, op), -beta)


@unrounded(tfl.reduce_prod)
def multiply_halves(op: Operation, x: Value, axes: Value) -> Replacement:
    if (listed := axes_of(x, axes)) is None or x.element not in (F32, I32):
        return None
    return as_result(reduced(x, listed, lambda part: folded(part, tfl.mul)), op)


@rules(tfl.reduce_any)
def deny_that_all_are_false(op: Operation, x: Value, axes: Value) -> Replacement:
    return tfl.logical_not(tfl.reduce_all(tfl.logical_not(x), axes, **op.attrs))


@rules(tfl.one_hot, opaque=True)
def compare_with_each_class(
    op: Operation, labels: Value, on: Value, off: Value, axis: int
) -> Replacement:
    shape = fixed_sizes(op.result)
    place = axis % len(shape)
    classes = np.arange(shape[place], dtype=labels.element.dtype)[:, None]
    column = reshape_to(labels, [math.prod(shape[:place]), 1, math.prod(shape[place + 1 :])])
    return as_result(tfl.select_v2(tfl.equal(column, classes), on, off), op)


@unrounded(tfl.bucketize)
def count_boundaries_passed(op: Operation, x: Value) -> Replacement:
    boundaries = np.array(op.attrs["boundaries"], np.float32)
    if x.element is not F32 or not boundaries.size:
        return None
    is_below = tfl.less(reshape_to(x, [math.prod(fixed_sizes(x)), 1]), boundaries)
    ahead = tfl.sum_(tfl.cast(is_below, element=F32), [1], keep_dims=False)
    return as_result(tfl.sub(boundaries.size, tfl.cast(ahead, element=I32)), op)


@unrounded(tfl.topk_v2)
def take_the_greatest_in_turn(op: Operation, x: Value) -> Replacement:
    """What is taken becomes -inf, which no other element may then be."""
    *outer, count = shape = fixed_sizes(op.results[0])
    if x.element is not F32 or count > _MOST_RANKED:
        return None
    table = reshape_to(x, [math.prod(outer), fixed_sizes(x)[-1]])
    left, places = tfl.maximum(table, _LOWEST), np.arange(fixed_sizes(x)[-1], dtype=np.int32)
    found: list[Value] = []
    for _ in range(count):
        if found:
            left = tfl.select_v2(tfl.equal(found[-1], places), -math.inf, left)
        best = tfl.arg_max(left, dense(1, I32), output_type=I32)
        found.append(reshape_to(best, [math.prod(outer), 1]))
    indices = tfl.concatenation(*found, axis=1) if count > 1 else found[0]
    values = tfl.gather(table, indices, axis=1, batch_dims=1)
    if (element := op.results[1].element) is not I32:
        indices = tfl.cast(indices, element=element)
    return [reshape_to(values, shape), reshape_to(indices, shape)]
