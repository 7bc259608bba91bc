"""Expressing `tf` ops in simpler ones, where every back end wants the same."""

from functools import reduce
from operator import add

from tflower.dialects import tf
from tflower.dialects.tf.shape import format_order
from tflower.ir import ElementType, Operation, Value, dense
from tflower.kernels.activation import SELU_ALPHA, SELU_SCALE
from tflower.passes.tf.sizes import clamped_to_i32, ranked_shape, sizes_of
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)


@rules(tf.Selu)
def expand_selu(x: Value) -> Replacement:
    return tf.LeakyRelu(tf.Elu(x), alpha=SELU_ALPHA) * SELU_SCALE


@rules(tf.Softsign)
def expand_softsign(x: Value) -> Replacement:
    return x / (tf.Abs(x) + 1)


@rules(tf.AddN)
def add_in_pairs(terms: list[Value]) -> Replacement:
    return reduce(add, terms)


@rules(tf.Reciprocal)
def reciprocal_as_division(x: Value) -> Replacement:
    return 1 / x if x.element.is_float else None


@rules(tf.FloorDiv)
def floor_the_rounded_quotient(x: Value, y: Value) -> Replacement:
    """In TensorFlow 1 // 0.1 is 10. LiteRT's FLOOR_DIV uses double precision, and would give 9."""
    return tf.Floor(x / y) if x.element.is_float else None


@rules(tf.DivNoNan)
def expand_div_no_nan(x: Value, y: Value) -> Replacement:
    return tf.SelectV2(tf.Equal(y, 0), 0, x / y)


@rules(tf.ZerosLike, tf.OnesLike)
def fill_like(op: Operation, x: Value) -> Replacement:
    if not x.element.is_number:
        return None
    return tf.Fill(tf.Shape(x), dense(op.definition is tf.OnesLike, x.element))


@rules(tf.BatchMatMul)
def use_batch_matmul_v2(x: Value, y: Value, adj_x: bool, adj_y: bool) -> Replacement:
    return tf.BatchMatMulV2(x, y, adj_x=adj_x, adj_y=adj_y)


@rules(tf.BatchMatMulV3)
def cast_before_multiplying(
    x: Value, y: Value, adj_x: bool, adj_y: bool, Tout: ElementType
) -> Replacement:
    return tf.BatchMatMulV2(tf.Cast(x, DstT=Tout), tf.Cast(y, DstT=Tout), adj_x=adj_x, adj_y=adj_y)


@rules(tf.MaxPoolV2)
def use_window_attributes(op: Operation, x: Value, ksize: Value, strides: Value) -> Replacement:
    if ksize.ints() is None or strides.ints() is None:
        raise Unsupported("its window is not a constant")
    return tf.MaxPool(x, ksize=ksize.ints(), strides=strides.ints(), **op.attrs)


@rules(tf.Size)
def size_as_product(x: Value, out_type: ElementType) -> Replacement:
    return tf.Prod(tf.Shape(x, out_type=out_type), [0])


@rules(tf.DataFormatVecPermute)
def permute_by_gathering(x: Value, src_format: str, dst_format: str) -> Replacement:
    length = ranked_shape(x)[0]
    if not isinstance(length, int):
        return None
    return tf.GatherV2(x, format_order(length, src_format, dst_format), 0)


@rules(tf.MatrixBandPart)
def band_part_as_select(x: Value, below: Value, above: Value) -> Replacement:
    *_, rows, columns = sizes_of(x)
    depth = tf.ExpandDims(tf.Range(0, rows, 1), 1) - tf.Range(0, columns, 1)
    sides = [
        tf.LogicalOr(tf.Less(limit, 0), tf.LessEqual(distance, limit))
        for distance, limit in ((depth, clamped_to_i32(below)), (-depth, clamped_to_i32(above)))
    ]
    return tf.SelectV2(tf.LogicalAnd(*sides), x, 0)
