"""Matrix products, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.ir import ElementType, Value
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.BatchMatMul)
def use_batch_matmul_v2(x: Value, y: Value, adj_x: bool, adj_y: bool) -> Replacement:
    return tf.BatchMatMulV2(x, y, adj_x=adj_x, adj_y=adj_y)


@rules(tf.BatchMatMulV3)
def cast_before_multiplying(
    x: Value, y: Value, adj_x: bool, adj_y: bool, Tout: ElementType
) -> Replacement:
    return tf.BatchMatMulV2(tf.Cast(x, DstT=Tout), tf.Cast(y, DstT=Tout), adj_x=adj_x, adj_y=adj_y)
