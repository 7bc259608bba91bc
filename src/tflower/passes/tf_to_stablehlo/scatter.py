"""Lowering ops that write elements to given positions."""

from collections.abc import Callable

from tflower.dialects import stablehlo, tf
from tflower.ir import OpDef, Operation, TensorType, Value
from tflower.ir.types import I32, bits_of
from tflower.passes.stablehlo.building import region
from tflower.passes.stablehlo.sizes import as_scalar, converted, entries_of
from tflower.passes.tf.decomposing.scatter import scatter_into_zeros
from tflower.passes.tf.positions import index_depth
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)

Combiner = Callable[[Value, Value], Value]
"""Gives the new element from the old one and an update."""


def taking_update_if(direction: str) -> Combiner:
    def combine(old: Value, update: Value) -> Value:
        is_better = stablehlo.compare(update, old, comparison_direction=direction)
        return stablehlo.select(is_better, update, old)

    return combine


_COMBINERS: dict[OpDef, Combiner] = {
    tf.TensorScatterAdd: stablehlo.add,
    tf.TensorScatterSub: stablehlo.subtract,
    tf.TensorScatterMax: taking_update_if("GT"),
    tf.TensorScatterMin: taking_update_if("LT"),
    tf.TensorScatterUpdate: lambda _, update: update,
}


def scatter(
    x: Value, positions: Value, updates: Value, combine: Combiner, outer: int, depth: int
) -> Value:
    """`outer` axes count the indices, each of `depth` coordinates. Those outside are dropped."""
    dims = stablehlo.ScatterDimensions(
        update_window_dims=tuple(range(outer, updates.rank or 0)),
        inserted_window_dims=tuple(range(depth)),
        scatter_dims_to_operand_dims=tuple(range(depth)),
        index_vector_dim=outer,
    )
    if bits_of(positions.element) < 32:  # XLA compares them with sizes in their own type.
        positions = converted(positions, I32)
    body = region([TensorType(x.element, ())] * 2, lambda old, update: [combine(old, update)])
    attrs = {"scatter_dimension_numbers": dims}
    return stablehlo.scatter.build([x, positions, updates], attrs, [body]).result


@legalize(*_COMBINERS)
def lower_tensor_scatter(op: Operation, x: Value, positions: Value, updates: Value) -> Replacement:
    outer = (positions.rank or 0) - 1
    return scatter(x, positions, updates, _COMBINERS[op.definition], outer, index_depth(positions))


legalize(tf.ScatterNd, name="lower_scatter_nd")(scatter_into_zeros)


@legalize(tf.XlaDynamicUpdateSlice)
def lower_update_slice(x: Value, update: Value, starts: Value) -> Replacement:
    return stablehlo.dynamic_update_slice(x, update, *map(as_scalar, entries_of(starts)))
