"""Branches and loops. Their regions become subgraphs in the file."""

from tflower.dialects.tfl.dialect import ANY_TYPE, DIALECT, BuiltinOp
from tflower.ir import Operation, Value
from tflower.ir.types import BOOL
from tflower.kernels import control_flow as k


def _limit(op: Operation) -> str | None:
    condition = op.operands[0] if op.definition is if_ else op.regions[0].yielded[0]
    if condition.element is not BOOL or condition.shape != ():
        return "needs a boolean scalar for its condition"
    if any(result.shape is None for result in op.results):
        return "needs results of known rank"
    if op.definition is while_:
        body = op.regions[1]
        if any(map(_may_cross_empty, op.operands, body.arguments, body.yielded)):
            return "fails on a value whose first size may change between 0 and 1"
    return None


def _may_cross_empty(initial: Value, argument: Value, yielded: Value) -> bool:
    """If the first turn does that, the kernel takes the shape for one that never changes."""
    if not (initial.shape and argument.shape and yielded.shape):
        return False
    first = initial.shape[0]
    return argument.shape[0] != yielded.shape[0] and not (isinstance(first, int) and first > 1)


if_ = BuiltinOp("if", "condition", k.IF, "i1", options="If", limit=_limit)
while_ = BuiltinOp("while", "initial*", k.WHILE, ANY_TYPE, options="While", limit=_limit)
yield_ = DIALECT.declare("yield", "results*", k.TERMINATOR)

SUBGRAPH_FIELDS = {
    if_: ("then_subgraph_index", "else_subgraph_index"),
    while_: ("cond_subgraph_index", "body_subgraph_index"),
}
