"""Giving a rank to an input that has none, for the kernels that need to know it."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import reshape_to, sizes_of, vector_of, with_rank
from tflower.ir import Operation, Value, one_of
from tflower.kernels.slicing import SliceStep, slice_steps
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

_WITH_A_ROW_PER_AXIS = one_of(tf.MirrorPad, tf.Pad, tf.PadV2, tf.Slice, tf.Tile, tf.Transpose)
_ON_IMAGES = one_of(
    tf.AvgPool,
    tf.Conv2D,
    tf.DepthToSpace,
    tf.DepthwiseConv2dNative,
    tf.MaxPool,
    tf.ResizeBilinear,
    tf.ResizeNearestNeighbor,
    tf.SpaceToDepth,
)


@prepare(_WITH_A_ROW_PER_AXIS())
def take_rank_from_the_rows(op: Operation) -> Replacement:
    x, rows, *others = op.operands
    if x.shape is not None or not rows.shape or not isinstance(rows.shape[0], int):
        return None
    return op.rebuild(with_rank(x, rows.shape[0]), rows, *others)


@prepare(_ON_IMAGES())
def take_rank_of_an_image(op: Operation) -> Replacement:
    x, *others = op.operands
    return op.rebuild(with_rank(x, 4), *others) if x.shape is None else None


@prepare(tf.Pack)
def pack_by_concatenating(values: list[Value], axis: int) -> Replacement:
    """PACK keeps a negative axis where it fell in the first call."""
    if all(x.shape is not None for x in values):
        return None
    return tf.ConcatV2(*(tf.ExpandDims(x, axis) for x in values), axis)


@prepare(tf.StridedSlice)
def slice_around_merged_ellipsis(op: Operation, x: Value, begin: Value) -> Replacement:
    """The axes that the indices leave out become one, however many or few they are."""
    starts = begin.entries()
    if x.shape is not None or starts is None:
        return None
    no_axis = op.attrs["new_axis_mask"] | op.attrs["ellipsis_mask"]
    indexed = sum(not no_axis >> place & 1 for place in range(len(starts)))
    steps = slice_steps(indexed + 1, len(starts), **op.attrs)
    leading = steps[: steps.index(SliceStep(None))]
    before = sum(not step.new_axis for step in leading)
    after, shape = indexed - before, tf.Shape(x)
    middle = tf.StridedSlice(shape, [before], [-after], [1], end_mask=int(not after))
    sizes = [
        tf.StridedSlice(shape, [axis], [axis + 1], [1], shrink_axis_mask=1)
        for axis in (*range(before), *range(-after, 0))
    ]
    sizes.insert(before, tf.Prod(middle, [0]))
    result = op.rebuild(reshape_to(x, sizes), *op.operands[1:])
    place, kept = sum(step.new_axis or not step.shrink for step in leading), sizes_of(result)
    parts = vector_of(kept[:place]), middle, vector_of(kept[place + 1 :])
    return tf.Reshape(result, tf.ConcatV2(*parts, 0))
