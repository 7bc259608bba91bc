"""Shape ops, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.dialects.tf.permutations import inverse
from tflower.dialects.tf.shape import format_order
from tflower.dialects.tf.sizes import RunTimeSize, as_value, ranked_shape, sizes_of, vector_of
from tflower.ir import ElementType, Value, dense
from tflower.ir.types import I32
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)
fallbacks = RuleSet(tf.DIALECT)


@rules(tf.Size)
def size_as_product(x: Value, out_type: ElementType) -> Replacement:
    return tf.Prod(tf.Shape(x, out_type=out_type), [0])


@rules(tf.DataFormatVecPermute)
def permute_by_gathering(x: Value, src_format: str, dst_format: str) -> Replacement:
    length = ranked_shape(x)[0]
    if not isinstance(length, int):
        return None
    return tf.GatherV2(x, format_order(length, src_format, dst_format), 0)


@rules(tf.BroadcastGradientArgs)
def find_broadcast_axes(first: Value, second: Value) -> Replacement:
    lengths = [as_value(sizes_of(shape)[0]) for shape in (first, second)]
    rank = tf.Maximum(*lengths)
    padded = [
        tf.ConcatV2(tf.Fill(tf.Pack(rank - length), dense(1, shape.element)), shape, 0)
        for shape, length in zip((first, second), lengths, strict=True)
    ]
    differ = tf.LogicalOr(tf.NotEqual(*lengths), tf.Any(tf.NotEqual(*padded), [0]))
    found = [tf.Where(tf.LogicalAnd(tf.Equal(shape, 1), differ)) for shape in padded]
    return [tf.Cast(tf.Reshape(axes, [-1]), DstT=first.element) for axes in found]


@rules(tf.InvertPermutation)
def scatter_the_positions(perm: Value) -> Replacement:
    sizes = sizes_of(perm)
    places = tf.ExpandDims(tf.Cast(perm, DstT=I32), 1)
    inverted = tf.ScatterNd(places, tf.Range(0, sizes[0], 1), vector_of(sizes))
    return tf.Cast(inverted, DstT=perm.element)


@rules(tf.Reverse)
def reverse_flagged_axes(x: Value, flags: Value) -> Replacement:
    if flags.constant is not None:
        return tf.ReverseV2(x, dense(flags.constant.array().nonzero()[0], I32))
    for axis in range(len(ranked_shape(x))):
        x = tf.SelectV2(tf.GatherV2(flags, axis, 0), tf.ReverseV2(x, [axis]), x)
    return x


@fallbacks(tf.ReverseSequence)
def gather_mirrored_steps(x: Value, lengths: Value, seq_dim: int, batch_dim: int) -> Replacement:
    sizes = sizes_of(x)
    order = (batch_dim, *(axis for axis in range(len(sizes)) if axis != batch_dim))
    steps = tf.Range(0, sizes[seq_dim], 1)
    mirrored = tf.ExpandDims(tf.Cast(lengths, DstT=I32) - 1, 1) - steps
    sources = tf.SelectV2(tf.Less(mirrored, 0), steps, mirrored)
    rows = tf.GatherV2(tf.Transpose(x, order), sources, order.index(seq_dim), batch_dims=1)
    return tf.Transpose(rows, inverse(order))


@rules(tf.Roll)
def roll_each_axis(x: Value, shifts: Value, axes: Value) -> Replacement:
    shifts = tf.Cast(shifts, DstT=I32)
    sizes, amounts, chosen = sizes_of(x), shifts.ints(), axes.ints()
    for axis, size in enumerate(sizes):
        places = [place for place, at in enumerate(chosen or ()) if at % len(sizes) == axis]
        if chosen is not None and not places:
            continue
        if amounts is not None and places and isinstance(size, int):
            x = _swap_ends(x, axis, size, sum(amounts[place] for place in places))
        else:
            is_chosen = tf.Equal(tf.FloorMod(axes, len(sizes)), axis)
            x = _gather_in_a_circle(x, axis, size, shifts * tf.Cast(is_chosen, DstT=I32))
    return x


def _swap_ends(x: Value, axis: int, size: int, shift: int) -> Value:
    wrapped = shift % max(size, 1)
    if not wrapped:
        return x
    head, tail = tf.SplitV.build([x, [size - wrapped, wrapped], axis], {"num_split": 2}).results
    return tf.ConcatV2(tail, head, axis)


def _gather_in_a_circle(x: Value, axis: int, size: RunTimeSize, shifts: Value) -> Value:
    """Each shift is brought into range first, so that their sum does not overflow."""
    period = tf.Maximum(as_value(size), 1)
    shift = tf.Sum(tf.Reshape(tf.FloorMod(shifts, period), [-1]), [0])
    return tf.GatherV2(x, tf.FloorMod(tf.Range(0, size, 1) - shift, period), axis)
