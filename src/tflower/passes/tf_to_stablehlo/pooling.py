"""Lowering pooling."""

import math
from functools import reduce

from tflower.dialects import stablehlo, tf
from tflower.dialects.stablehlo.windows import padding_of
from tflower.ir import OpDef, Operation, Value
from tflower.passes.stablehlo.building import broadcast, reduced
from tflower.passes.stablehlo.sizes import as_scalar, extents_of
from tflower.passes.tf_to_stablehlo.elementwise import widened
from tflower.passes.tf_to_stablehlo.reduction import neutral
from tflower.passes.tf_to_stablehlo.windows import Sliding
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


def _pool(combine: OpDef, x: Value, ksize: tuple[int, ...], sliding: Sliding) -> Value:
    start = neutral(combine, x.element)
    x, borders = sliding.with_static_borders(x, sliding.spatial(ksize), start)
    return reduced(
        stablehlo.reduce_window,
        combine,
        x,
        start,
        window_dimensions=ksize,
        window_strides=sliding.per_axis(sliding.window.strides, 1),
        padding=padding_of(sliding.per_axis(borders, (0, 0))),
    )


@legalize(tf.MaxPool, tf.MaxPool3D)
def lower_max_pool(op: Operation, x: Value, ksize: tuple[int, ...]) -> Replacement:
    return _pool(stablehlo.maximum, x, ksize, Sliding.of(op))


@legalize(tf.AvgPool, tf.AvgPool3D)
def lower_average_pool(op: Operation, x: Value, ksize: tuple[int, ...]) -> Replacement:
    """The padding does not count towards the average."""
    sliding = Sliding.of(op)
    sums = _pool(stablehlo.add, widened(x), ksize, sliding)
    sizes, taps = sliding.spatial(extents_of(x)), sliding.spatial(ksize)
    borders = sliding.borders(sizes, taps)
    if borders == [(0, 0)] * len(taps):
        return tf.Cast(sums / math.prod(taps), DstT=x.element)
    covered = []
    for i, places in enumerate(sliding.spatial(extents_of(sums))):
        starts = tf.Range(0, as_scalar(places), 1) * sliding.window.strides[i]
        starts -= as_scalar(borders[i][0])
        covered.append(tf.Minimum(starts + taps[i], as_scalar(sizes[i])) - tf.Maximum(starts, 0))
    counts = tf.Cast(reduce(lambda a, b: tf.ExpandDims(a, -1) * b, covered), DstT=sums.element)
    divisors = broadcast(counts, extents_of(sums), sliding.spatial_axes)
    return tf.Cast(stablehlo.divide(sums, divisors), DstT=x.element)
