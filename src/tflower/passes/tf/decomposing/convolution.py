"""Convolutions, in simpler `tf` ops."""

import math

from tflower.dialects import tf
from tflower.dialects.tf.convolution import with_one_batch_axis
from tflower.dialects.tf.layout import as_nhwc, from_nhwc
from tflower.dialects.tf.sizes import (
    RunTimeSize,
    multiply,
    ranked_shape,
    reshape_to,
    sizes_of,
    vector_of,
)
from tflower.ir import Operation, Value
from tflower.passes.tf.positions import entries, minus, most, plus
from tflower.passes.tf.windows import (
    filter_shape,
    run_in_nhwc,
    sweeps,
    transposed_groups,
    window_for,
    with_borders,
)
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)
fallbacks = RuleSet(tf.DIALECT)


@rules(tf.Conv)
def convolve_by_rank(op: Operation, x: Value, weights: Value, batch_dims: int) -> Replacement:
    rank, sizes = len(ranked_shape(weights)), sizes_of(x)
    attrs, batch = with_one_batch_axis(rank, **op.attrs), sizes[:batch_dims]
    if batch_dims != 1:
        x = reshape_to(x, [multiply(batch), *sizes[batch_dims:]])
    result = (tf.Conv2D if rank == 4 else tf.Conv3D)(x, weights, **attrs)
    return result if batch_dims == 1 else reshape_to(result, [*batch, *sizes_of(result)[1:]])


@rules(tf.Conv2DBackpropInput)
def spell_out_sizes(
    op: Operation, sizes: Value, weights: Value, x: Value, data_format: str
) -> Replacement:
    if sizes.shape != (2,):
        return None
    whole = [sizes_of(x)[0], *entries(sizes, 2), sizes_of(weights)[2]]
    return op.rebuild(vector_of(from_nhwc(whole, data_format)), weights, x)


@rules(tf.DepthwiseConv2dNativeBackpropInput)
def transposed_depthwise_as_groups(
    op: Operation, sizes: Value, weights: Value, x: Value, data_format: str
) -> Replacement:
    *taps, channels, multiplier = filter_shape(weights)
    whole = [*as_nhwc(entries(sizes, 4), data_format)[:-1], channels]
    grouped = tf.Reshape(weights, [*taps, 1, channels * multiplier])
    return tf.Conv2DBackpropInput(vector_of(from_nhwc(whole, data_format)), grouped, x, **op.attrs)


def _turned(weights: Value, groups: int) -> Value:
    """With its taps reversed, and the inputs and outputs of each group exchanged."""
    *taps, inputs, outputs = filter_shape(weights)
    parts = tf.Reshape(weights, [math.prod(taps), inputs, groups, outputs // groups])
    exchanged = tf.Transpose(tf.ReverseV2(parts, [0]), [0, 3, 2, 1])
    return tf.Reshape(exchanged, [*taps, outputs // groups, groups * inputs])


def _with_gaps(x: Value, sizes: list[RunTimeSize], strides: tuple[int, ...]) -> Value:
    """Each cell is followed by as many zeros as the stride skips."""
    sizes = list(sizes)
    for axis, stride in enumerate(strides, 1):
        if stride > 1:
            rows = reshape_to(x, [multiply(sizes[: axis + 1]), 1, multiply(sizes[axis + 1 :])])
            sizes[axis] = multiply([sizes[axis], stride])
            x = reshape_to(with_borders(rows, [(0, stride - 1)]), sizes)
    return x


@fallbacks(tf.Conv2DBackpropInput, tf.Conv3DBackpropInputV2)
def transposed_as_forward(op: Operation, sizes: Value, weights: Value, x: Value) -> Replacement:
    """For groups and dilations: a convolution with the filter turned round, of a spread input."""
    window, groups = window_for(op), transposed_groups(op)
    if groups == 1 and set(window.dilations) == {1}:
        return None
    if in_nhwc := run_in_nhwc(op):
        return in_nhwc
    taps = filter_shape(weights)[:-2]
    rank = len(taps) + 2
    given, axes = sizes_of(x), sweeps(window, entries(sizes, rank), taps)
    borders = []
    for sweep in axes:
        before, after = sweep.border
        end = minus(plus(sweep.size, before), multiply([given[sweep.axis], sweep.stride]))
        borders.append(
            (minus(sweep.reach, before), minus(sweep.reach, after) if sweep.stride == 1 else end)
        )
    x = with_borders(
        _with_gaps(x, given, window.strides), [(most(a, 0), most(b, 0)) for a, b in borders]
    )
    if not all(isinstance(amount, int) and amount >= 0 for border in borders for amount in border):
        starts = [most(minus(0, before), 0) for before, _ in borders]
        lengths = [plus(sweep.size, sweep.reach) for sweep in axes]
        x = tf.Slice(x, vector_of([0, *starts, 0]), vector_of([given[0], *lengths, given[-1]]))
    return (tf.Conv2D if rank == 4 else tf.Conv3D)(
        x,
        _turned(weights, groups),
        strides=(1,) * rank,
        dilations=op.attrs["dilations"],
        padding="VALID",
    )
