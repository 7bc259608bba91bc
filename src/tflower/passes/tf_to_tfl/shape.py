"""Lowering ops that read or change shapes."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.permutations import constant_order
from tflower.dialects.tf.shape import format_order
from tflower.ir import Const, Dense, ElementType, Val, Value
from tflower.passes.tf.sizes import ranked_shape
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


@prepare(tf.Transpose)
def count_axes_from_the_front(x: Value, perm: Value) -> Replacement:
    """Only recent runtimes take negative axes."""
    order = constant_order(perm)
    return None if order in (None, perm.ints()) else tf.Transpose(x, order)


@prepare(tf.DataFormatVecPermute)
def permute_by_gathering(x: Value, src_format: str, dst_format: str) -> Replacement:
    length = ranked_shape(x)[0]
    if not isinstance(length, int):
        return None
    return tf.GatherV2(x, format_order(length, src_format, dst_format), 0)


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
