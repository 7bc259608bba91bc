"""Lowering matrix products."""

from tflower.dialects import tf, tfl
from tflower.ir import Const, Dense, ElementType, Val, Value
from tflower.passes.tf.sizes import ranked_shape
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


def _swap_last_two(rank: int) -> list[int]:
    return [*range(rank - 2), rank - 1, rank - 2]


@prepare(tf.MatMul)
def use_batch_matmul(x: Value, y: Value, transpose_a: bool, transpose_b: bool) -> Replacement:
    if not x.element.is_float:  # For complex numbers the two ops' flags differ.
        return None
    return tf.BatchMatMulV2(x, y, adj_x=transpose_a, adj_y=transpose_b)


@prepare(tf.BatchMatMul)
def use_batch_matmul_v2(x: Value, y: Value, adj_x: bool, adj_y: bool) -> Replacement:
    return tf.BatchMatMulV2(x, y, adj_x=adj_x, adj_y=adj_y)


@prepare(tf.BatchMatMulV3)
def cast_before_multiplying(
    x: Value, y: Value, adj_x: bool, adj_y: bool, Tout: ElementType
) -> Replacement:
    return tf.BatchMatMulV2(tf.Cast(x, DstT=Tout), tf.Cast(y, DstT=Tout), adj_x=adj_x, adj_y=adj_y)


@prepare(tf.BatchMatMulV2)
def absorb_transpose(x: Value, y: Value, adj_x: bool, adj_y: bool) -> Replacement:
    operands, flags = [x, y], [adj_x, adj_y]
    for side, operand in enumerate(operands):
        transpose = operand.defined_by(tf.Transpose)
        order = transpose and transpose.operands[1].ints()
        if transpose and order and list(order) == _swap_last_two(len(order)) and x.element.is_float:
            operands[side], flags[side] = transpose.operands[0], not flags[side]
            return tf.BatchMatMulV2(*operands, adj_x=flags[0], adj_y=flags[1])
    return None


@legalize(tf.BatchMatMulV2(Val.x, Const.weights))
def lower_product_with_weights(x: Value, weights: Dense, adj_x: bool, adj_y: bool) -> Replacement:
    *batch, _, _ = weights.shape
    rank = len(ranked_shape(x))
    if len(weights.shape) > rank or set(batch) - {1} or not weights.size or not x.element.is_float:
        return None
    matrix = weights.reshape(weights.shape[-2:]) if batch else weights
    rows = tf.Transpose(x, _swap_last_two(rank)) if adj_x else x
    by_output = matrix if adj_y else matrix.transpose((1, 0))
    return tfl.fully_connected(rows, by_output, None, keep_num_dims=rank > 2)


@legalize(tf.BatchMatMulV2)
def lower_batch_matmul(x: Value, y: Value, adj_x: bool, adj_y: bool) -> Replacement:
    return tfl.batch_matmul(x, y, adj_x=adj_x, adj_y=adj_y)
