"""Branches and loops. Their regions become subgraphs in the file."""

from itertools import combinations

from tflower.dialects.tfl.dialect import DIALECT, EVERY_TYPE, MOVED_TYPES, BuiltinOp, type_name
from tflower.ir import InvalidOp, Operation, Value
from tflower.ir.sizes import compatible, differ
from tflower.ir.types import BOOL, UNTYPED
from tflower.kernels import control_flow as k
from tflower.kernels.checks import require


def _verify_if(op: Operation) -> None:
    k.require_yields(op, yield_)
    require(not any(r.arguments for r in op.regions), "its regions must have no arguments")


def _verify_while(op: Operation) -> None:
    k.require_yields(op, yield_)
    condition, body = op.regions
    if any(value.element is UNTYPED for value in op.operands):
        return
    (flag,) = condition.yielded
    require(flag.element in (BOOL, UNTYPED), f"its condition must give i1, not {flag.type}")
    parts = {
        "input": op.operands,
        "condition argument": condition.arguments,
        "body argument": body.arguments,
        "yield": body.yielded,
        "result": op.results,
    }
    for (role, values), (other_role, others) in combinations(parts.items(), 2):
        # Where the arguments' types allow it, the first turn may change a value's shape.
        may_differ = (role, other_role) == ("input", "yield")
        for index, (a, b) in enumerate(zip(values, others, strict=True)):
            if UNTYPED in (a.element, b.element):
                continue
            fits = may_differ or compatible(a.shape, b.shape)
            if not fits or type_name(a.element) != type_name(b.element):
                ours = f"its {role} {index} is {a.type}"
                raise InvalidOp(f"{ours}, but its {other_role} {index} is {b.type}")


def _condition(op: Operation) -> Value:
    return op.operands[0] if op.definition is if_ else op.regions[0].yielded[0]


def _rejects(op: Operation) -> str | None:
    has_others = any(differ(size, 1) for size in _condition(op).shape or ())
    return "needs a boolean scalar for its condition" if has_others else None


def _limit(op: Operation) -> str | None:
    condition = _condition(op)
    if condition.element is not BOOL or condition.shape != ():
        return "needs a boolean scalar for its condition"
    if any(result.shape is None for result in op.results):
        return "needs results of known rank"
    if op.definition is while_ and any(map(_crosses_empty, op.operands, op.regions[1].yielded)):
        return "fails on a value whose first size changes between 0 and 1"
    return None


def _crosses_empty(initial: Value, yielded: Value) -> bool:
    """The kernel takes first sizes that add up to 1 for a scalar and a vector, which are alike."""
    if not (initial.shape and yielded.shape):
        return False
    first, later = initial.shape[0], yielded.shape[0]
    return first + later == 1 or (first == 0 and not isinstance(later, int))


if_ = BuiltinOp(
    "if",
    "condition",
    k.IF._replace(verify=_verify_if),
    "i1",
    options="If",
    limit=_limit,
    rejects=_rejects,
)
while_ = BuiltinOp(
    "while",
    "initial*",
    k.WHILE._replace(verify=_verify_while),
    MOVED_TYPES,
    also=EVERY_TYPE,
    options="While",
    limit=_limit,
    rejects=_rejects,
)
yield_ = DIALECT.declare("yield", "results*", k.TERMINATOR)

SUBGRAPH_FIELDS = {
    if_: ("then_subgraph_index", "else_subgraph_index"),
    while_: ("cond_subgraph_index", "body_subgraph_index"),
}
