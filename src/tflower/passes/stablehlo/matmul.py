"""Rewriting sums of products."""

from tflower.dialects import stablehlo
from tflower.dialects.stablehlo.matmul import plain_product
from tflower.ir import Operation, Value
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(stablehlo.DIALECT)


def times_matrix(x: Value, matrix: Value, like: Operation) -> Value:
    """Over the last axis of `x`, in the type and the precision that `like` asks for."""
    attrs = {"dot_dimension_numbers": plain_product(x.rank or 0), "element": like.attrs["element"]}
    product = stablehlo.dot_general.build([x, matrix], attrs)
    product.extra = like.extra
    return product.result


@rules(stablehlo.dot)
def use_dot_general(op: Operation, x: Value, y: Value) -> Replacement:
    """`dot` is on its way out of StableHLO."""
    return None if x.rank is None else times_matrix(x, y, op)
