"""Layers that spread an image's levels."""

from collections.abc import Sequence

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import as_value, reshape_to, sizes_of, vector_of
from tflower.formats.keras.building import (
    check_table,
    clip,
    constant,
    fixed_size,
    per_axis,
    rank_of,
    take_slice,
    where,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.preprocessing.casting import as_computed, as_floats
from tflower.formats.keras.layers.preprocessing.resizing import on_batch
from tflower.ir import Value
from tflower.ir.types import F32, I32

_LEVELS = 256
_BYTES = (0, _LEVELS - 1)


def _mapped(x: Value, source: Sequence[float], target: Sequence[float]) -> Value:
    if tuple(source) == tuple(target):
        return x
    return (x - source[0]) / (source[1] - source[0]) * (target[1] - target[0]) + target[0]


@layer("AutoContrast", since=(3,), ignores="data_format bounding_box_format")
def _auto_contrast(call: Call, inputs: Value, *, value_range: Sequence[float]) -> Value:
    """Keras reduces the same two axes in both data formats."""
    x, (bottom, top) = as_floats(call, inputs), value_range
    axes = [rank_of(x) - 3, rank_of(x) - 2]
    low, high = tf.Min(x, axes, keep_dims=True), tf.Max(x, axes, keep_dims=True)
    stretched = (x - low) / (high - low) * (top - bottom) + bottom
    return where(tf.Equal(low, high), x, stretched)


@layer("ContrastLimitedAdaptiveHistogramEqualization", ignores="bounding_box_format")
def _local_equalization(
    call: Call,
    inputs: Value,
    *,
    value_range: Sequence[float],
    clip_limit: float,
    tile_grid_size: Sequence[int],
    data_format: str | None,
) -> Value:
    x = as_computed(call, inputs)

    def equalized(x: Value) -> Value:
        levels = cast_to(clip(_mapped(cast_to(x, F32), value_range, _BYTES), *_BYTES), I32)
        y = _equalize_tiles(levels, per_axis(tile_grid_size, 2), clip_limit)
        return _mapped(y, _BYTES, value_range)

    return call.typed(on_batch(x, data_format, equalized), call.element_of(x))


def _equalize_tiles(levels: Value, grid: Sequence[int], limit: float) -> Value:
    """Each tile and channel has a curve, and a pixel blends those of the four nearest tiles."""
    (batch, *extent, _), channels = sizes_of(levels), fixed_size(levels, -1)
    tile = [
        tf.FloorDiv(as_value(n) + (count - 1), count) for n, count in zip(extent, grid, strict=True)
    ]
    check_table(channels)
    strides = grid[1] * channels * _LEVELS, channels * _LEVELS
    levels = levels + constant(range(0, channels * _LEVELS, _LEVELS), I32)

    def positions(axis: int, count: Value | int) -> Value:
        return tf.Reshape(tf.Range(0, count, 1), [-1, 1, 1][: 3 - axis])

    whole = [side * count for side, count in zip(tile, grid, strict=True)]
    spare = vector_of([0, whole[0] - extent[0], whole[1] - extent[1], 0])
    bins = tf.MirrorPad(levels, tf.Pack(vector_of([0] * 4), spare, axis=1), mode="SYMMETRIC")
    for axis in (0, 1):
        bins = bins + tf.FloorDiv(positions(axis, whole[axis]), tile[axis]) * strides[axis]
    total = grid[0] * strides[0]
    rows = reshape_to(bins, [batch, whole[0] * whole[1] * channels])
    counts = tf.Reshape(tf.DenseBincount(rows, total, constant([], F32)), [-1, _LEVELS])
    curves = reshape_to(_curves(counts, cast_to(tile[0] * tile[1], F32), limit), [batch, total])

    def blended(places: Value, axis: int) -> Value:
        if axis == 2:
            return tf.GatherV2(curves, places, 1, batch_dims=1)
        among = cast_to(positions(axis, extent[axis]), F32) / cast_to(tile[axis], F32) - 0.5
        before = tf.Floor(among)
        tiles = (cast_to(clip(before + step, 0, grid[axis] - 1), I32) for step in (0, 1))
        first, second = (blended(places + each * strides[axis], axis + 1) for each in tiles)
        return first + (second - first) * (among - before)

    return blended(levels, 0)


def _curves(counts: Value, area: Value, limit: float) -> Value:
    if limit > 0:
        kept = tf.Minimum(counts, area * (limit / _LEVELS))
        counts = kept + tf.Mean(counts - kept, -1, keep_dims=True)
    totals = tf.Cumsum(counts, -1)
    least = take_slice(totals, -1, slice(1))
    span = area - least
    return clip((totals - least) * _BYTES[1] / where(tf.Equal(span, 0), 1, span), *_BYTES)
