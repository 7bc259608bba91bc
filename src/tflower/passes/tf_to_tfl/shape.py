"""Lowering ops that read or change shapes."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.permutations import constant_order
from tflower.ir import Value, is_static
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


@prepare(tf.ReverseV2)
def reverse_by_slicing(x: Value, axes: Value) -> Replacement:
    """REVERSE_V2 takes one axis, and crashes if a size after that turns out to be 0."""
    known = axes.ints()
    if not (known and x.shape):
        return None
    chosen = {axis % len(x.shape) for axis in known}
    if len(chosen) == 1 and is_static(x.shape[max(chosen) + 1 :]):
        return None
    paces = [-1 if axis in chosen else 1 for axis in range(len(x.shape))]
    whole = (1 << len(paces)) - 1
    return tf.StridedSlice(x, paces, paces, paces, begin_mask=whole, end_mask=whole)


@prepare(tf.ReverseV2)
def reverse_one_axis_at_a_time(x: Value, axes: Value) -> Replacement:
    entries = axes.entries()
    if entries is None or axes.shape == (1,):
        return None
    for place in range(len(entries)):
        x = tf.ReverseV2(x, tf.Slice(tf.Reshape(axes, [-1]), [place], [1]))
    return x


@prepare(tf.Transpose)
def count_axes_from_the_front(x: Value, perm: Value) -> Replacement:
    """Only recent runtimes take negative axes."""
    order = constant_order(perm)
    return None if order in (None, perm.ints()) else tf.Transpose(x, order)


@prepare(tf.Transpose)
def drop_transpose_below_rank_2(x: Value) -> Replacement:
    return x if x.rank in (0, 1) else None


lower_directly(
    legalize,
    {
        tf.BroadcastArgs: tfl.broadcast_args,
        tf.BroadcastTo: tfl.broadcast_to,
        tf.ExpandDims: tfl.expand_dims,
        tf.Rank: tfl.rank,
        tf.Reshape: tfl.reshape,
        tf.ReverseSequence: tfl.reverse_sequence,
        tf.ReverseV2: tfl.reverse_v2,
        tf.Shape: tfl.shape,
        tf.Squeeze: tfl.squeeze,
        tf.Tile: tfl.tile,
        tf.Transpose: tfl.transpose,
    },
)
