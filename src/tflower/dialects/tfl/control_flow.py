"""Branches and loops. Their regions become subgraphs in the file."""

from tflower.dialects.tfl.dialect import ANY_TYPE, DIALECT, BuiltinOp
from tflower.ir import Operation
from tflower.ir.types import BOOL
from tflower.kernels import control_flow as k


def _limit(op: Operation) -> str | None:
    condition = op.operands[0] if op.definition is if_ else op.regions[0].yielded[0]
    if condition.element is not BOOL or condition.shape != ():
        return "needs a boolean scalar for its condition"
    if any(result.shape is None for result in op.results):
        return "needs results of known rank"
    return None


if_ = BuiltinOp("if", "condition", k.IF, "i1", options="If", limit=_limit)
while_ = BuiltinOp("while", "initial*", k.WHILE, ANY_TYPE, options="While", limit=_limit)
yield_ = DIALECT.declare("yield", "results*", k.TERMINATOR)

SUBGRAPH_FIELDS = {
    if_: ("then_subgraph_index", "else_subgraph_index"),
    while_: ("cond_subgraph_index", "body_subgraph_index"),
}
