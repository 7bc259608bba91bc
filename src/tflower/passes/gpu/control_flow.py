"""The delegate has no loops or branches, so they are written out where that is safe."""

from collections.abc import Sequence

from tflower.dialects import tfl
from tflower.ir import Effect, Operation, Region, Value, is_static
from tflower.ir.graph import twin_of
from tflower.ir.types import BOOL, F32, I32
from tflower.rewrite import Replacement, RuleSet
from tflower.rewrite.folding import Reader, fold

rules = RuleSet(tfl.DIALECT)

MOST_UNROLLED = 10_000
"""Ops, for each loop."""


def _is_plain(op: Operation) -> bool:
    has_effects = op.definition.is_stateful or op.definition.stateful_operands or not op.results
    return not (has_effects or op.regions) and all(is_static(x.shape) for x in op.results)


def _steps(op: Operation) -> list[Operation]:
    return [step for region in op.regions for step in region if step is not region.terminator]


def _written_out(region: Region, arguments: Sequence[Value]) -> list[Value]:
    """What the region yields, by new ops. Those on constants, such as a counter, are folded."""
    known, reader = dict(zip(region.arguments, arguments, strict=True)), Reader()
    for op in list(region)[:-1]:
        operands = [known.get(x, x) for x in op.operands]
        results = list(map(twin_of, op.results))
        copy = op.definition.build(operands, op.attrs, location=op.location, results=results)
        if constants := fold(copy, reader):
            results = list(map(tfl.DIALECT.make_constant, constants))
        known.update(zip(op.results, results, strict=True))
    return [known.get(x, x) for x in region.yielded]


@rules(tfl.while_, opaque=True)
def unroll_counted_loop(op: Operation) -> Replacement:
    condition, body = op.regions
    steps, values = _steps(op), op.operands
    types = [[x.type for x in each] for each in (values, body.yielded, op.results)]
    if not all(map(_is_plain, steps)) or not types[0] == types[1] == types[2]:
        return None
    for _ in range(MOST_UNROLLED // max(len(steps), 1) + 1):
        (goes_on,) = _written_out(condition, values)
        if goes_on.constant is None:
            return None
        if not goes_on.constant.array().item():
            return values
        values = _written_out(body, values)
    return None


@rules(tfl.if_)
def select_between_branches(op: Operation, condition: Value) -> Replacement:
    """The branch that is not taken runs too, so it must be one that cannot fail."""
    steps = _steps(op)
    may_fail = any(step.definition.semantics.effects & Effect.MAY_FAIL for step in steps)
    if may_fail or not all(map(_is_plain, steps)) or condition.shape != ():
        return None
    pairs = list(zip(*(_written_out(region, ()) for region in op.regions), strict=True))
    if any(x.type != y.type or x.element not in (F32, I32, BOOL) for x, y in pairs):
        return None
    return [tfl.select_v2(condition, x, y) for x, y in pairs]
