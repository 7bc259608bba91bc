"""Matrix products, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import ranked_shape, reshape_to, sizes_of
from tflower.ir import ElementType, Value
from tflower.kernels.matmul import einsum_labels, without_repeated_outputs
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


@rules(tf.Einsum)
def put_sums_on_diagonals(operands: list[Value], equation: str) -> Replacement:
    plain = without_repeated_outputs(equation)
    if plain == equation:
        return None
    _, output = einsum_labels(equation, [len(ranked_shape(x)) for x in operands])
    values = tf.Einsum(*operands, equation=plain)
    sizes = dict(zip(dict.fromkeys(output), sizes_of(values), strict=True))

    def places_along(axis: int) -> Value:
        size = sizes[output[axis]]
        return reshape_to(tf.Range(0, size, 1), [size, *[1] * (len(output) - 1 - axis)])

    repeats = [axis for axis, label in enumerate(output) if label in output[:axis]]
    for axis in repeats:
        values = tf.ExpandDims(values, axis)
    for axis in repeats:
        is_on_diagonal = tf.Equal(places_along(axis), places_along(output.index(output[axis])))
        values = tf.SelectV2(is_on_diagonal, values, 0)
    return values
