"""Replacing ops that have no integer kernel by equal ones that have."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.normalization import LEAST_NORM
from tflower.dialects.tfl.reduction import reduced_count, sums_long_rows
from tflower.dialects.tfl.schemes import MOST_WIDE_TERMS
from tflower.ir import Const, Dense, Module, OpDef, Operation, Val, Value, dense, is_static, one_of
from tflower.ir.types import ABSENT, BOOL, F32
from tflower.passes.constants import keeps_shape, reciprocal, scalar
from tflower.passes.quantize.layers import WEIGHTS
from tflower.passes.quantize.nodes import gives_only_peaks
from tflower.passes.tfl.activation import PLAIN, activated
from tflower.passes.tfl.rebuilding import reshape_to, sizes_of
from tflower.passes.tfl.target import LITERT
from tflower.passes.tfl.weights import activation_of
from tflower.rewrite import Replacement, RuleSet
from tflower.rewrite.greedy import Rewriter
from tflower.rewrite.rules import Rule

_any_width = RuleSet(tfl.DIALECT)
_narrow = RuleSet(tfl.DIALECT)
_wide = RuleSet(tfl.DIALECT)
# These lose more precision than an op in float would.
_last_resort = RuleSet(tfl.DIALECT)
_narrow_last_resort = RuleSet(tfl.DIALECT)
_wide_last_resort = RuleSet(tfl.DIALECT)

_LAYER = one_of(tfl.fully_connected, tfl.conv_2d, tfl.depthwise_conv_2d, tfl.transpose_conv)
_ROUNDING = (tfl.floor, tfl.ceil, tfl.round_, tfl.cast)
_BOUNDS: dict[OpDef, tuple[float, float]] = {tfl.relu_0_to_1: (0, 1), tfl.relu_n1_to_1: (-1, 1)}
_MOST_FACTORS = 8
_LONGEST_RUNNING_SUM = 1024


def prepare_for_integers(module: Module, bits: int, all_of_it: bool = False) -> None:
    """The module stays in float, and keeps its values."""
    rules = _any_width + (_wide if bits == 16 else _narrow)
    if all_of_it:
        rules += _last_resort + (_wide_last_resort if bits == 16 else _narrow_last_resort)
    _Preparer(rules, module).run(module)


class _Preparer(Rewriter):
    """Leaves other ops as they are, since some of them work around faults of LiteRT."""

    def __init__(self, rules: RuleSet, module: Module) -> None:
        super().__init__(rules, LITERT.accepts)
        self.given = set(module.body.walk())

    def rules_for(self, op: Operation) -> Sequence[Rule]:
        is_float = any(value.element is F32 for value in op.operands + op.results)
        return super().rules_for(op) if is_float else ()

    def _visit(self, op: Operation) -> None:
        if op not in self.given or self.rules_for(op):
            super()._visit(op)


def _power(x: Value, exponent: int) -> Value:
    half = x if exponent < 4 else _power(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


def _is_zero(x: Value) -> bool:
    return x.constant is not None and scalar(x.constant) == 0


@_any_width(tfl.square)
def square_by_multiplying(x: Value) -> Replacement:
    return x * x


@_any_width(tfl.neg)
def negate_by_multiplying(x: Value) -> Replacement:
    return x * -1.0


@_any_width(tfl.pow_(Val.base, Const.k))
def spell_out_power(base: Value, k: Dense) -> Replacement:
    exponent = scalar(k)
    if exponent is None or not keeps_shape(base, k):
        return None
    if abs(exponent) == 0.5:
        return tfl.sqrt(base) if exponent > 0 else tfl.rsqrt(base)
    return _power(base, int(exponent)) if exponent in range(2, _MOST_FACTORS + 1) else None


@_any_width(tfl.div(Val.x, Const.k))
def multiply_by_reciprocal(op: Operation, x: Value, k: Dense) -> Replacement:
    """The last bit may differ, which would show in `floor(x / 3)`."""
    inverse = reciprocal(k.array())
    if inverse is None or any(user.definition in _ROUNDING for user in op.result.users):
        return None
    return tfl.mul(x, np.asarray(inverse), **op.attrs)


@_any_width(tfl.div(Val.x, tfl.sqrt(Val.squared)))
def multiply_by_rsqrt(op: Operation, x: Value, squared: Value) -> Replacement:
    return tfl.mul(x, tfl.rsqrt(squared), **op.attrs)


@_any_width(tfl.add(Val.x, tfl.sub(Val.rounded, Val.x, **PLAIN), **PLAIN))
def take_the_rounded(op: Operation, rounded: Value) -> Replacement:
    """Training writes `x + stop_gradient(rounded - x)`, so that gradients pass."""
    is_rounded = rounded.defined_by(tfl.dequantize) or rounded.defined_by(tfl.round_)
    return rounded if is_rounded and rounded.shape == op.result.shape else None


@_any_width(tfl.add_n)
def add_in_pairs(op: Operation) -> Replacement:
    terms = list(op.operands)
    for first in range(0, 2 * len(terms) - 2, 2):
        terms.append(terms[first] + terms[first + 1])
    return terms[-1]


@_any_width(tfl.cast)
def select_one_or_zero(op: Operation, x: Value) -> Replacement:
    return tfl.select_v2(x, dense(1, F32), dense(0, F32)) if x.element is BOOL else None


@_any_width(tfl.zeros_like)
def fill_with_zeros(x: Value) -> Replacement:
    return tfl.fill(tfl.shape(x), dense(0, F32))


@_any_width(tfl.embedding_lookup)
def gather_embeddings(op: Operation, lookup: Value, table: Value) -> Replacement:
    return tfl.gather(table, lookup) if table.element is op.result.element else None


@_any_width(_LAYER())
def add_bias_apart(op: Operation, bias: Value) -> Replacement:
    if bias.element is ABSENT or bias.constant is not None or bias.rank != 1:
        return None
    weights = op.operands[WEIGHTS].constant
    assert isinstance(op.definition, tfl.BuiltinOp) and op.definition.quantized
    if weights is None or not (declared := op.definition.quantized.weights):
        return None
    product = op.rebuild(
        *op.operands[:-1], np.zeros(weights.shape[declared.axis], np.float32), **PLAIN
    )
    return tfl.add(product, bias, **activation_of(op))


@_any_width(tfl.fully_connected)
def multiply_two_activations(op: Operation, x: Value, weights: Value, bias: Value) -> Replacement:
    """FULLY_CONNECTED needs symmetric weights, which BATCH_MATMUL does not."""
    if weights.constant is not None or weights.shape is None or x.shape is None:
        return None
    keeps_shape = len(x.shape) > 1 and op.attrs["keep_num_dims"]
    is_matrix = len(x.shape) == 2 and x.shape[1] == weights.shape[1]
    rows = x if keeps_shape or is_matrix else reshape_to(x, [-1, sizes_of(weights)[1]])
    product = tfl.batch_matmul(rows, weights, adj_y=True)
    if product.rank != op.result.rank:
        return None
    if bias.element is not ABSENT:
        return tfl.add(product, bias, **activation_of(op)) if bias.rank == 1 else None
    return activated(op, product)


@_any_width(tfl.batch_matmul(Val.x, Const.w, adj_x=False))
def multiply_by_weights(x: Value, w: Dense, adj_y: bool) -> Replacement:
    """FULLY_CONNECTED has a scale for each output."""
    if w.element is not F32 or math.prod(w.shape[:-2]) != 1 or (x.rank or 0) < len(w.shape):
        return None
    matrix = w if len(w.shape) == 2 else w.reshape(w.shape[-2:])
    weights = matrix if adj_y else matrix.transpose((1, 0))
    return tfl.fully_connected(x, weights, None, keep_num_dims=x.rank != 2)


@_narrow(tfl.average_pool_2d(Val.x, padding="VALID", **PLAIN))
def average_with_a_scale_of_its_own(x: Value, filter_height: int, filter_width: int) -> Replacement:
    """A pool must keep its input's scale, which is far too coarse for the mean of a whole image."""
    is_global = x.shape is not None and x.shape[1:3] == (filter_height, filter_width)
    return tfl.mean(x, [1, 2], keep_dims=True) if is_global else None


@_any_width(tfl.sum_)
def add_a_zero_to_the_sum(op: Operation, x: Value, axes: Value) -> Replacement:
    """LiteRT's own kernel leaves the sum of no elements unwritten."""
    if not x.shape or x.defined_by(tfl.pad) or x.element is not F32:
        return None
    reduced = {axis % len(x.shape) for axis in axes.ints() or ()}
    borders = [[0, int(n in reduced and not isinstance(s, int))] for n, s in enumerate(x.shape)]
    return op.rebuild(tfl.pad(x, borders), axes) if np.any(borders) else None


@_narrow(one_of(tfl.mean, tfl.sum_)())
def reduce_columns(op: Operation, x: Value, axes: Value) -> Replacement:
    """With a last axis of size 1, long rows become columns, which do not overflow."""
    listed = axes.ints()
    if not (x.rank and listed and sums_long_rows(x, listed)):
        return None
    columns = op.rebuild(tfl.expand_dims(x, x.rank), sorted({axis % x.rank for axis in listed}))
    return tfl.squeeze(columns, squeeze_dims=(op.result.rank,))


@_wide(tfl.fully_connected(Val.x, Const.weights, Val.bias, keep_num_dims=True))
def give_rows(op: Operation, x: Value, weights: Dense) -> Replacement:
    """Releases before 2.20 load the other form too, and give wrong values."""
    if not x.shape or len(x.shape) == 2 or not weights.size:
        return None
    rows = op.rebuild(*op.operands, keep_num_dims=False)
    return reshape_to(rows, [*sizes_of(x)[:-1], weights.shape[0]])


@_wide(tfl.squared_difference)
def square_the_difference(x: Value, y: Value) -> Replacement:
    return _power(x - y, 2)


@_wide(tfl.hard_swish)
def spell_out_hard_swish(x: Value) -> Replacement:
    return tfl.add(x, 3.0, fused_activation_function="RELU6") * x * (1 / 6)


@_wide(tfl.prelu)
def spell_out_prelu(x: Value, alpha: Value) -> Replacement:
    return tfl.relu(x) + tfl.minimum(x, 0.0) * alpha


@_wide(tfl.elu)
def spell_out_elu(x: Value) -> Replacement:
    return tfl.relu(x) + (tfl.exp(tfl.minimum(x, 0.0)) - 1.0)


@_wide(one_of(*_BOUNDS)())
def clamp_by_extremes(op: Operation, x: Value) -> Replacement:
    low, high = _BOUNDS[op.definition]
    return tfl.minimum(tfl.maximum(x, float(low)), float(high))


@_wide(one_of(tfl.depth_to_space, tfl.space_to_depth)())
def transpose_blocks(op: Operation, x: Value, block_size: int) -> Replacement:
    before, after = (x.shape or ())[1:], (op.result.shape or ())[1:]
    if not (before and after and is_static(before) and is_static(after)) or 0 in before:
        return None
    _, width, channels = before
    if op.definition is tfl.depth_to_space:
        blocks = [width, block_size, channels // block_size]
    else:
        blocks = [block_size, width // block_size, channels * block_size]
    return tfl.reshape(tfl.transpose(tfl.reshape(x, [-1, *blocks]), [0, 2, 1, 3]), [-1, *after])


@_wide(one_of(tfl.mean, tfl.sum_)())
def reduce_axis_by_axis(op: Operation, x: Value, axes: Value) -> Replacement:
    """A long sum would overflow."""
    count = reduced_count(x, listed := axes.ints())
    if not (x.rank and listed) or (isinstance(count, int) and count <= MOST_WIDE_TERMS):
        return None
    places = sorted({axis % x.rank for axis in listed}, reverse=True)
    if len(places) == 1:
        return None
    return reduce(lambda part, axis: op.rebuild(part, [axis]), places, x)


@_last_resort(tfl.div)
def divide_by_roots(op: Operation, x: Value, y: Value) -> Replacement:
    if y.constant is not None:
        return None
    root = tfl.rsqrt(tfl.abs_(y))
    signed = tfl.select_v2(tfl.less(y, 0.0), root * -1.0, root)
    return tfl.mul(x * signed, root, **op.attrs)


@_last_resort(tfl.sign)
def select_sign(x: Value) -> Replacement:
    below = tfl.select_v2(tfl.less(x, 0.0), dense(-1, F32), dense(0, F32))
    return tfl.select_v2(tfl.less(0.0, x), 1.0, below)


@_last_resort(tfl.l2_pool_2d)
def pool_squares(op: Operation, x: Value) -> Replacement:
    if op.attrs["fused_activation_function"] != "NONE":
        return None
    return tfl.sqrt(tfl.average_pool_2d(x * x, **op.attrs))


@_last_resort(tfl.cumsum)
def multiply_by_triangle(x: Value, axis: Value, exclusive: bool, reverse: bool) -> Replacement:
    (place,) = axis.ints() or (None,)
    size = x.shape[place] if x.shape and place is not None else None
    if not (
        x.rank and place is not None and isinstance(size, int) and size <= _LONGEST_RUNNING_SUM
    ):
        return None
    order = list(range(x.rank))
    order[place], order[-1] = order[-1], order[place]
    is_last = order == sorted(order)
    ones = np.tri(size, k=-exclusive, dtype=np.float32)
    rows = x if is_last else tfl.transpose(x, order)
    sums = tfl.fully_connected(rows, ones.T.copy() if reverse else ones, None, keep_num_dims=True)
    return sums if is_last else tfl.transpose(sums, order)


@_narrow_last_resort(tfl.log_softmax)
def lower_to_the_peak(op: Operation, x: Value) -> Replacement:
    """The kernel clips at -16, so it is asked only for the greatest result of each row."""
    if gives_only_peaks(op):
        return None
    peak = tfl.reduce_max(tfl.log_softmax(x), [-1], keep_dims=True)
    return x - (tfl.reduce_max(x, [-1], keep_dims=True) - peak)


@_wide_last_resort(tfl.log_softmax)
def spell_out_log_softmax(x: Value) -> Replacement:
    lowered = x - tfl.reduce_max(x, [-1], keep_dims=True)
    return lowered - tfl.log(tfl.sum_(tfl.exp(lowered), [-1], keep_dims=True))


@_wide_last_resort(tfl.l2_normalization)
def spell_out_l2_normalization(x: Value) -> Replacement:
    return x * tfl.rsqrt(tfl.maximum(tfl.sum_(x * x, [-1], keep_dims=True), LEAST_NORM**2))


@_wide_last_resort(one_of(tfl.less, tfl.less_equal, tfl.greater, tfl.greater_equal)())
def compare_difference(op: Operation, x: Value, y: Value) -> Replacement:
    """The kernels need one scale for both operands, which 0 has in any."""
    return None if _is_zero(x) or _is_zero(y) else op.rebuild(x - y, 0.0)


@_wide_last_resort(one_of(tfl.equal, tfl.not_equal)(Val.x, Const.k))
def compare_magnitude(op: Operation, x: Value, k: Dense) -> Replacement:
    if scalar(k) != 0:
        return None
    return (tfl.greater_equal if op.definition is tfl.equal else tfl.less)(k, tfl.abs_(x))
