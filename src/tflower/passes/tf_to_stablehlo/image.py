"""Lowering resizing, and the moves between space, batch and depth."""

from tflower.dialects import stablehlo, tf
from tflower.ir import Operation, Value
from tflower.ir.types import F32, I32
from tflower.passes.stablehlo.building import broadcast, pad, reshape, sliced, transpose
from tflower.passes.stablehlo.sizes import (
    Extent,
    as_scalar,
    entries_of,
    extents_of,
    if_negative,
    scalar,
    total,
)
from tflower.passes.tf.windows import run_in_nhwc
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)

legalize(tf.DepthToSpace, tf.SpaceToDepth, name="move_blocks_in_nhwc")(run_in_nhwc)


def _regrouped(x: Value, parts: list[Extent], groups: list[list[int]]) -> Value:
    """`x` with its axes split into `parts`, and then an axis for each group of those."""
    moved = transpose(reshape(x, parts), [part for group in groups for part in group])
    return reshape(moved, [total(parts[part] for part in group) for group in groups])


@legalize(tf.DepthToSpace)
def lower_depth_to_space(x: Value, block_size: int) -> Replacement:
    *outer, depth = extents_of(x)
    parts = [*outer, block_size, block_size, depth // block_size**2]
    return _regrouped(x, parts, [[0], [1, 3], [2, 4], [5]])


@legalize(tf.SpaceToDepth)
def lower_space_to_depth(x: Value, block_size: int) -> Replacement:
    batch, height, width, depth = extents_of(x)
    parts = [batch, height // block_size, block_size, width // block_size, block_size, depth]
    return _regrouped(x, parts, [[0], [1], [3], [2, 4, 5]])


def _borders(x: Value, pairs: Value) -> list[list[Extent]]:
    """Before and after every axis, from those of the axes that follow the batch."""
    amounts = entries_of(pairs)
    rest = [0] * ((x.rank or 0) - 1 - len(amounts) // 2)
    return [[0, *amounts[side::2], *rest] for side in (0, 1)]


@legalize(tf.SpaceToBatchND)
def lower_space_to_batch(x: Value, block: Value, paddings: Value) -> Replacement:
    blocks, x = entries_of(block), pad(x, scalar(0, x.element), *_borders(x, paddings))
    batch, *sizes = extents_of(x)
    split = [part for size, n in zip(sizes, blocks, strict=False) for part in (size // n, n)]
    parts, end = [batch, *split, *sizes[len(blocks) :]], 1 + len(split)
    others = [*range(1, end, 2), *range(end, len(parts))]
    return _regrouped(x, parts, [[*range(2, end, 2), 0], *([part] for part in others)])


@legalize(tf.BatchToSpaceND)
def lower_batch_to_space(x: Value, block: Value, crops: Value) -> Replacement:
    blocks, (batch, *sizes) = entries_of(block), extents_of(x)
    count, parts = len(blocks), [*blocks, batch // total(blocks), *sizes]
    groups = [[count + 1 + i, i] if i < count else [count + 1 + i] for i in range(len(sizes))]
    whole = _regrouped(x, parts, [[count], *groups])
    before, after = _borders(x, crops)
    return sliced(whole, before, [n - cut for n, cut in zip(extents_of(whole), after, strict=True)])


def _sample_points(
    old: Extent, new: Extent, align_corners: bool, half_pixel_centers: bool
) -> Value:
    """In single precision, and in TensorFlow's order: rounding decides which pixel is nearest."""
    corners = if_negative(new - 2, 0, 1) if align_corners else 0
    scale = as_scalar(old - corners, F32) / as_scalar(new - corners, F32)
    return (tf.Cast(tf.Range(0, as_scalar(new), 1), DstT=F32) + 0.5 * half_pixel_centers) * scale


def _pixels(x: Value, places: Value, axis: int) -> Value:
    last = as_scalar(extents_of(x)[axis] - 1)
    return tf.GatherV2(x, tf.Maximum(tf.Minimum(tf.Cast(places, DstT=I32), last), 0), axis)


@legalize(tf.ResizeNearestNeighbor)
def lower_resize_nearest(op: Operation, x: Value, size: Value, align_corners: bool) -> Replacement:
    for axis, new in enumerate(entries_of(size), 1):
        points = _sample_points(extents_of(x)[axis], new, **op.attrs)
        rounding = stablehlo.round_nearest_afz if align_corners else stablehlo.floor
        x = _pixels(x, rounding(points), axis)
    return x


@legalize(tf.ResizeBilinear)
def lower_resize_bilinear(
    op: Operation, x: Value, size: Value, half_pixel_centers: bool
) -> Replacement:
    x = tf.Cast(x, DstT=F32)
    for axis, new in enumerate(entries_of(size), 1):
        points = _sample_points(extents_of(x)[axis], new, **op.attrs) - 0.5 * half_pixel_centers
        below = tf.Floor(points)
        low, high = _pixels(x, below, axis), _pixels(x, tf.Ceil(points), axis)
        shares = broadcast(points - below, extents_of(low), [axis])
        x = stablehlo.add(low, stablehlo.multiply(stablehlo.subtract(high, low), shares))
    return x
