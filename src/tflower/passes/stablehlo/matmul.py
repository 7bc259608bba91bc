"""Rewriting sums of products."""

from tflower.dialects import stablehlo
from tflower.dialects.stablehlo.matmul import plain_product
from tflower.ir import ElementType, Operation, Value
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(stablehlo.DIALECT)


@rules(stablehlo.dot)
def use_dot_general(op: Operation, x: Value, y: Value, element: ElementType) -> Replacement:
    """`dot` is on its way out of StableHLO."""
    if x.rank is None:
        return None
    dims = plain_product(x.rank)
    product = stablehlo.dot_general.build(
        [x, y], {"dot_dimension_numbers": dims, "element": element}
    )
    product.extra = op.extra
    return product.result
