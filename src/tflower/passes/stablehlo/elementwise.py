"""Rewriting elementwise ops."""

from tflower.dialects import stablehlo
from tflower.ir import Val, Value
from tflower.passes.stablehlo.sizes import scalar
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(stablehlo.DIALECT)


@rules(stablehlo.add(Val.x, Val.x))
def double_by_multiplying(x: Value) -> Replacement:
    """XLA aborts on a loop whose counter is added to itself."""
    return x * scalar(2, x.element) if x.shape == () and x.element.is_integer else None
