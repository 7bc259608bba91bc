"""Forms of convolutions and dense layers that XLA runs faster on a CPU.

Each rule's limits are those of the sizes at which it measured faster.
"""

import itertools
import math
from collections.abc import Sequence
from functools import reduce
from operator import add

from tflower.dialects import stablehlo
from tflower.dialects.stablehlo.convolution import sliding_of
from tflower.dialects.stablehlo.matmul import plain_product
from tflower.ir import Const, Dense, Operation, Val, Value, is_static
from tflower.ir.types import F32
from tflower.passes.stablehlo.building import broadcast, pad, sliced, sliced_along, transpose
from tflower.passes.stablehlo.convolution import is_plain
from tflower.passes.stablehlo.matmul import times_matrix
from tflower.passes.stablehlo.sizes import Extent, extents_of, least, most, scalar
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(stablehlo.DIALECT)

_MOST_TAPS = 49
_FEWEST_CHANNELS = 32
_FEWEST_PRODUCTS = 1 << 22
_MOST_IN_CACHE = 1 << 20
_FEWEST_WEIGHTS = 1 << 16
_ROWS = range(16, 129)


def _padded(x: Value, conv: Operation) -> Value:
    low, high = ([0, *side, 0] for side in zip(*sliding_of(**conv.attrs).borders, strict=True))
    return pad(x, scalar(0, x.element), low, high)


def _views(x: Value, conv: Operation, kernel: Dense, axes: Sequence[int]) -> list[Value]:
    """For each tap along these axes, in the kernel's order, the elements of `x` that it meets."""
    sliding, sizes, views = sliding_of(**conv.attrs), extents_of(x), []
    taps = [kernel.shape[axis - 1] for axis in axes]
    for tap in itertools.product(*map(range, taps)):
        starts: list[Extent] = [0] * len(sizes)
        limits, strides = list(sizes), [1] * len(sizes)
        for axis, place, count in zip(axes, tap, taps, strict=True):
            dilation = sliding.window_dilations[axis - 1]
            strides[axis] = sliding.strides[axis - 1]
            starts[axis] = least(place * dilation, sizes[axis])  # The result may be empty.
            limits[axis] = most(sizes[axis] - (count - 1 - place) * dilation, starts[axis])
        views.append(sliced(x, starts, limits, strides))
    return views


@rules(stablehlo.convolution(Val.x, Const.kernel, element=F32))
def add_shifted_products(
    op: Operation, x: Value, kernel: Dense, feature_group_count: int
) -> Replacement:
    """XLA fuses these into one loop. Its own depthwise convolution is some 20 times slower."""
    *taps, inputs, outputs = kernel.shape
    if not is_plain(op) or kernel.element is not F32 or not 0 < math.prod(taps) <= _MOST_TAPS:
        return None
    if inputs != 1 or outputs != feature_group_count or not taps:
        return None
    views = _views(_padded(x, op), op, kernel, range(1, len(taps) + 1))
    sizes = extents_of(views[0])
    rows = (broadcast(scalar(row, F32), sizes) for row in kernel.array().reshape(-1, outputs))
    return reduce(add, map(stablehlo.multiply, views, rows))


@rules(stablehlo.convolution(Val.x, Const.kernel, feature_group_count=1, element=F32))
def convolve_by_one_product(op: Operation, x: Value, kernel: Dense) -> Replacement:
    """Taps are laid side by side before the product, or summed after it, whichever moves less."""
    if not is_plain(op) or kernel.element is not F32 or kernel.shape[:-2] != (3, 3):
        return None
    inputs, outputs = kernel.shape[2:]
    padded = _padded(x, op)
    if not is_static(padded.shape) or set(op.attrs["window_strides"]) - {1}:
        return None
    pixels = math.prod(padded.shape[:-1])
    if inputs < _FEWEST_CHANNELS or pixels * kernel.size < _FEWEST_PRODUCTS:
        return None
    before, after = ([2], [1]) if 2 * outputs > inputs else ([], [1, 2])
    order = [axis - 1 for axis in before] + [2] + [axis - 1 for axis in after] + [3]
    matrix = kernel.transpose(order).reshape((3 ** len(before) * inputs, 3 ** len(after) * outputs))
    if pixels * max(matrix.shape) > _MOST_IN_CACHE:
        return None
    wide = (
        stablehlo.concatenate(*_views(padded, op, kernel, before), dimension=3)
        if before
        else padded
    )
    product = times_matrix(wide, stablehlo.DIALECT.make_constant(matrix), op)
    views = _views(product, op, kernel, after)
    parts = (sliced_along(view, 3, i * outputs, (i + 1) * outputs) for i, view in enumerate(views))
    return reduce(add, parts)


@rules(stablehlo.dot_general(Val.x, Const.matrix, element=F32))
def stream_the_weights(op: Operation, x: Value, matrix: Dense) -> Replacement:
    """XLA repacks the second operand at every call, so that should be the smaller one."""
    if not is_static(x.shape) or len(matrix.shape) != 2 or matrix.size < _FEWEST_WEIGHTS:
        return None
    last = len(x.shape) - 1
    rows = math.prod(x.shape[:last])
    is_dense = op.attrs["dot_dimension_numbers"] == plain_product(len(x.shape))
    if not is_dense or rows not in _ROWS or rows >= matrix.shape[1] or op.extra:
        return None
    dims = stablehlo.DotDimensions(contracting=((1,), (last,)))
    product = stablehlo.dot_general(
        matrix.transpose((1, 0)), x, dot_dimension_numbers=dims, element=F32
    )
    return transpose(stablehlo.optimization_barrier(product), [*range(1, last + 1), 0])
