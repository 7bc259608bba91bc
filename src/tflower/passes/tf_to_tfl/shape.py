"""Lowering ops that read or change shapes."""

from tflower.dialects import tf, tfl
from tflower.ir import Const, Dense, ElementType, Val, Value
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


@prepare(tf.Size)
def size_as_product(x: Value, out_type: ElementType) -> Replacement:
    return tf.Prod(tf.Shape(x, out_type=out_type), [0])


@prepare(tf.ReverseV2(Val.x, Const.over))
def reverse_one_axis_at_a_time(x: Value, over: Dense) -> Replacement:
    if over.shape == (1,):
        return None
    for axis in over.array().ravel().tolist():
        x = tf.ReverseV2(x, [axis])
    return x


@prepare(tf.Transpose(Val.x, Const.order))
def count_axes_from_the_front(x: Value, order: Dense) -> Replacement:
    """Only recent runtimes take negative axes."""
    axes = order.array()
    return tf.Transpose(x, axes % order.size) if (axes < 0).any() else None


@prepare(tf.Transpose)
def drop_transpose_below_rank_2(x: Value) -> Replacement:
    return x if x.rank in (0, 1) else None


lower_directly(
    legalize,
    {
        tf.BroadcastArgs: tfl.broadcast_args,
        tf.BroadcastTo: tfl.broadcast_to,
        tf.ExpandDims: tfl.expand_dims,
        tf.Reshape: tfl.reshape,
        tf.ReverseV2: tfl.reverse_v2,
        tf.Shape: tfl.shape,
        tf.Squeeze: tfl.squeeze,
        tf.Tile: tfl.tile,
        tf.Transpose: tfl.transpose,
    },
)
