"""Shape ops, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.dialects.tf.shape import format_order
from tflower.ir import ElementType, Value
from tflower.passes.tf.sizes import ranked_shape
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.Size)
def size_as_product(x: Value, out_type: ElementType) -> Replacement:
    return tf.Prod(tf.Shape(x, out_type=out_type), [0])


@rules(tf.DataFormatVecPermute)
def permute_by_gathering(x: Value, src_format: str, dst_format: str) -> Replacement:
    length = ranked_shape(x)[0]
    if not isinstance(length, int):
        return None
    return tf.GatherV2(x, format_order(length, src_format, dst_format), 0)
