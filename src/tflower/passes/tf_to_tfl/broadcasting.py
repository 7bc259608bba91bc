"""Fitting what the other lowerings build to the kernels of the chosen runtime."""

from tflower.dialects import tfl
from tflower.ir import Operation
from tflower.ir.graph import detached_ops
from tflower.passes.tfl.broadcasting import BROADCASTING, exceeded_rank, with_expanded_operands
from tflower.passes.tfl.runtime import FITTING
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Replacement, RuleSet

_explicit = RuleSet(tfl.DIALECT)


@_explicit(BROADCASTING())
def broadcast_explicitly(op: Operation) -> Replacement:
    """The plain form, whose axes the optimiser may merge. A constant would be expanded for good."""
    if exceeded_rank(op) is None or any(x.constant is not None for x in op.operands):
        return None
    expanded = with_expanded_operands(op)
    return expanded if expanded and all(map(LITERT.accepts, detached_ops([expanded.op]))) else None


legalize = _explicit + FITTING
