"""Branches and loops. Their regions become subgraphs in the file."""

from tflower.dialects.tfl.dialect import ANY_TYPE, DIALECT, EVERY_TYPE, BuiltinOp
from tflower.ir import Operation, Value
from tflower.ir.types import BOOL
from tflower.kernels import control_flow as k


def _limit(op: Operation) -> str | None:
    condition = op.operands[0] if op.definition is if_ else op.regions[0].yielded[0]
    if condition.element is not BOOL or condition.shape != ():
        return "needs a boolean scalar for its condition"
    if any(result.shape is None for result in op.results):
        return "needs results of known rank"
    if op.definition is while_ and any(map(_grows_from_empty, op.operands, op.regions[1].yielded)):
        return "fails on a value that starts empty and grows"
    return None


def _grows_from_empty(initial: Value, yielded: Value) -> bool:
    """The kernel takes a first size that goes from 0 to 1 for one that never changes."""
    if not (initial.shape and yielded.shape):
        return False
    return initial.shape[0] == 0 and yielded.shape[0] != 0


if_ = BuiltinOp("if", "condition", k.IF, "i1", options="If", limit=_limit)
while_ = BuiltinOp(
    "while", "initial*", k.WHILE, ANY_TYPE, also=EVERY_TYPE, options="While", limit=_limit
)
yield_ = DIALECT.declare("yield", "results*", k.TERMINATOR)

SUBGRAPH_FIELDS = {
    if_: ("then_subgraph_index", "else_subgraph_index"),
    while_: ("cond_subgraph_index", "body_subgraph_index"),
}
