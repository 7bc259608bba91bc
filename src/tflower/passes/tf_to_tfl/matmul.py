"""Lowering matrix products."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import ranked_shape
from tflower.ir import Const, Dense, Val, Value
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)
weights_by_output = RuleSet(tf.DIALECT)
"""For `tfl-prepare-tf` only: lowering takes any flags, and absorbs these transposes again."""


def swap_last_two(rank: int) -> list[int]:
    return [*range(rank - 2), rank - 1, rank - 2]


def _reversed_axes(x: Value) -> Value | Dense:
    if x.constant is not None:
        return x.constant.transpose((1, 0))
    return tf.Transpose(x, tf.Range(tf.Rank(x), 0, -1) - 1 if x.rank is None else [1, 0])


def _before_reversing(matrix: Value) -> Value | None:
    """The unranked operand of `_reversed_axes`, some of whose ops are lowered by now."""
    transpose = matrix.defined_by(tf.Transpose, tfl.transpose)
    less_one = transpose and transpose.operands[1].defined_by(tf.Sub, tfl.sub)
    countdown = less_one and less_one.operands[0].defined_by(tf.Range, tfl.range_)
    rank = countdown and countdown.operands[0].defined_by(tf.Rank)
    if not (transpose and less_one and countdown and rank):
        return None
    numbers = [value.ints() for value in (*countdown.operands[1:], less_one.operands[1])]
    source = transpose.operands[0]
    return source if rank.operands[0] is source and numbers == [(0,), (-1,), (1,)] else None


@legalize(tf.MatMul)
def use_batch_matmul(x: Value, y: Value, transpose_a: bool, transpose_b: bool) -> Replacement:
    if not x.element.is_float:  # For complex numbers the two ops' flags differ.
        return None
    a, b = _before_reversing(x), _before_reversing(y)
    return tf.BatchMatMulV2(
        a or x, b or y, adj_x=transpose_a ^ bool(a), adj_y=transpose_b ^ bool(b)
    )


@weights_by_output(tf.MatMul)
def transpose_only_the_second_matrix(
    x: Value, y: Value, transpose_a: bool, transpose_b: bool
) -> Replacement:
    """That is the form of a dense layer."""
    if transpose_a:
        return tf.MatMul(_reversed_axes(x), y, transpose_b=transpose_b)
    return None if transpose_b else tf.MatMul(x, _reversed_axes(y), transpose_b=True)


def _before_transposing(matrices: Value) -> Value | None:
    """By now the transpose may be lowered and, of a single row or column, be a reshape."""
    if transpose := matrices.defined_by(tf.Transpose, tfl.transpose):
        order = transpose.operands[1].ints()
        return transpose.operands[0] if order and [*order] == swap_last_two(len(order)) else None
    if reshape := matrices.defined_by(tfl.reshape):
        shape = reshape.operands[0].shape or ()
        if len(shape) == 2 and shape.count(1) == 1 and matrices.shape == shape[::-1]:
            return reshape.operands[0]
    return None


@prepare(tf.BatchMatMulV2)
def broadcast_empty_sums(x: Value, y: Value, adj_x: bool, adj_y: bool) -> Replacement:
    """With an empty operand, the result is zeros, whose shape the run may decide."""
    if 0 not in (x.shape or ()) + (y.shape or ()) or x.rank is None or y.rank is None:
        return None
    rows, columns = tf.Sum(x, [-1 - adj_x]), tf.Sum(y, [adj_y - 2])
    return tf.ZerosLike(tf.ExpandDims(rows, -1) + tf.ExpandDims(columns, -2))


@prepare(tf.BatchMatMulV2)
def absorb_transpose(x: Value, y: Value, adj_x: bool, adj_y: bool) -> Replacement:
    operands, flags = [x, y], [adj_x, adj_y]
    for side, operand in enumerate(operands):
        if x.element.is_float and (source := _before_transposing(operand)):
            operands[side], flags[side] = source, not flags[side]
            return tf.BatchMatMulV2(*operands, adj_x=flags[0], adj_y=flags[1])
    return None


@legalize(tf.BatchMatMulV2(Val.x, Const.weights))
def lower_product_with_weights(x: Value, weights: Dense, adj_x: bool, adj_y: bool) -> Replacement:
    *batch, _, _ = weights.shape
    rank = len(ranked_shape(x))
    if len(weights.shape) > rank or set(batch) - {1} or not weights.size or not x.element.is_float:
        return None
    matrix = weights.reshape(weights.shape[-2:]) if batch else weights
    rows = tf.Transpose(x, swap_last_two(rank)) if adj_x else x
    by_output = matrix if adj_y else matrix.transpose((1, 0))
    return tfl.fully_connected(rows, by_output, None, keep_num_dims=rank > 2)


@legalize(tf.BatchMatMulV2)
def lower_batch_matmul(x: Value, y: Value, adj_x: bool, adj_y: bool) -> Replacement:
    return tfl.batch_matmul(x, y, adj_x=adj_x, adj_y=adj_y)
