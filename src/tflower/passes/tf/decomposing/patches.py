"""Patches and morphology, in simpler `tf` ops. They only move cells, so no NaN spreads."""

from functools import partial

from tflower.dialects import tf
from tflower.dialects.tf.patches import patch_window
from tflower.dialects.tf.sizes import RunTimeSize, multiply, reshape_to, sizes_of, vector_of
from tflower.ir import Const, Dense, Operation, Val, Value, dense
from tflower.kernels.reduction import finite_extreme
from tflower.passes.tf.positions import minus, most, quotient
from tflower.passes.tf.windows import (
    Sweep,
    filter_shape,
    sweeps,
    window_for,
    with_borders,
)
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


def _sweeps(op: Operation, sizes: list[RunTimeSize], taps: tuple[int, ...]) -> list[Sweep]:
    return sweeps(window_for(op, partial(patch_window, len(sizes))), sizes, taps)


@rules(tf.ExtractImagePatches)
def tiles_as_depth(op: Operation, x: Value, ksizes: tuple[int, ...], padding: str) -> Replacement:
    """Square patches that lie side by side, as in a vision transformer."""
    sizes, side = sizes_of(x), ksizes[1]
    axes = _sweeps(op, sizes, ksizes[1:-1])
    if side == 1 or any(
        (sweep.taps, sweep.stride, sweep.dilation) != (side, side, 1) for sweep in axes
    ):
        return None
    covered = [multiply([sweep.stops, side]) for sweep in axes]
    if padding == "SAME":
        x = with_borders(x, [sweep.border for sweep in axes])
    elif covered != sizes[1:3]:
        x = tf.Slice(x, [0] * 4, vector_of([-1, *covered, -1]))
    return tf.SpaceToDepth(x, block_size=side)


@rules(tf.ExtractImagePatches, tf.ExtractVolumePatches)
def gather_patches_by_axis(
    op: Operation, x: Value, ksizes: tuple[int, ...], padding: str
) -> Replacement:
    sizes = sizes_of(x)
    axes = _sweeps(op, sizes, ksizes[1:-1])
    x = with_borders(x, [sweep.border for sweep in axes])
    centres = op.definition is tf.ExtractVolumePatches and padding == "SAME"
    for sweep in reversed(axes):
        if sweep.taps == sweep.stride == 1:
            continue
        leaves_cells = centres and sweep.stride > sweep.taps
        skipped = quotient(most(minus(0, sweep.overhang), 0), 2) if leaves_cells else 0
        *spatial, channels = sizes_of(x)
        spatial[sweep.axis], tap_axis, last = sweep.stops, sweep.axis + 1, len(ksizes)
        x = tf.GatherV2(x, sweep.places(skipped), sweep.axis)
        x = tf.Transpose(x, [*range(tap_axis), *range(tap_axis + 1, last), tap_axis, last])
        x = reshape_to(x, [*spatial, multiply([sweep.taps, channels])])
    return x


@rules(tf.Dilation2D(Val.x, Const.heights, rates=(1, 1, 1, 1)))
def flat_dilation_as_pooling(
    x: Value, heights: Dense, strides: tuple[int, ...], padding: str
) -> Replacement:
    if not x.element.is_float or heights.splat() is None:
        return None
    pooled = tf.MaxPool(
        _without_nan(x), ksize=(1, *heights.shape[:2], 1), strides=strides, padding=padding
    )
    return pooled + dense(heights.splat(), x.element)


def _lowest(x: Value) -> Dense:
    return dense(finite_extreme(x.element.dtype, largest=False), x.element)


def _without_nan(x: Value) -> Value:
    """A cell counts only if it is above the lowest number, at which the search starts."""
    return tf.SelectV2(tf.Greater(x, _lowest(x)), x, _lowest(x))


@rules(tf.Dilation2D)
def dilate_gathered_cells(op: Operation, x: Value, weights: Value, padding: str) -> Replacement:
    batch, _, _, channels = sizes = sizes_of(x)
    height, width, depth = filter_shape(weights)
    down, across = _sweeps(op, sizes, (height, width))
    rows = tf.GatherV2(x, down.nearest_cells(), 1)
    cells = tf.GatherV2(rows, across.nearest_cells(), 3)
    cells = reshape_to(
        cells, [multiply([batch, down.stops]), height, across.stops, width, channels]
    )
    sums = cells + tf.Reshape(weights, [height, 1, width, depth])
    if x.element.is_float:
        sums = _without_nan(sums)

    def greatest(values: Value, sweep: Sweep, axis: int) -> Value:
        if padding == "SAME":
            inside = tf.Equal(sweep.cells(), sweep.nearest_cells())
            mask = reshape_to(inside, [sweep.stops, sweep.taps, *[1] * (4 - axis)])
            values = tf.SelectV2(mask, values, _lowest(x))
        return tf.Max(values, [axis])

    by_row = reshape_to(
        greatest(sums, across, 3), [batch, down.stops, height, across.stops, channels]
    )
    return greatest(by_row, down, 2)
