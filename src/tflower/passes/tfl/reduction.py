"""Letting reductions keep their axes."""

from tflower.dialects import tfl
from tflower.ir import Operation, Val, one_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_REDUCTION = one_of(
    tfl.mean,
    tfl.reduce_all,
    tfl.reduce_any,
    tfl.reduce_max,
    tfl.reduce_min,
    tfl.reduce_prod,
    tfl.sum_,
)


@rules(tfl.reshape(_REDUCTION().once().named("reduction"), Val.shape))
def let_reduction_set_the_shape(op: Operation, reduction: Operation) -> Replacement:
    other = reduction.rebuild(*reduction.operands, keep_dims=not reduction.attrs["keep_dims"])
    return other if other.has_shape_of(op.result) else None
