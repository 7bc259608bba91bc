"""Lowering branches and loops. In StableHLO, the shapes of their results cannot depend on data."""

from collections.abc import Sequence

from tflower.dialects import stablehlo, tf
from tflower.ir import Operation, Region, Value, clone_region, is_static
from tflower.ir.sizes import compatible
from tflower.passes.stablehlo.target import DATA_DEPENDENT, UNLESS_SIZES
from tflower.passes.tf.control_flow import truth_of
from tflower.passes.tf.trials import shapes_around_a_turn, trial_shapes
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


def _returning(source: Region, is_condition: bool = False) -> Region:
    region = clone_region(source)
    old = region.terminator
    old.unlink()
    values = [truth_of(old.operands[0])] if is_condition else old.operands
    region.add(stablehlo.return_.build(values, location=old.location))
    return region


def _require_ranked_numbers(values: Sequence[Value]) -> None:
    for value in values:
        if not value.element.is_number:
            raise Unsupported(f"it carries a {value.type}")
        if value.shape is None:
            raise Unsupported(f"a rank is not known, or {DATA_DEPENDENT}")


@legalize(tf.IfRegion, tf.CaseRegion)
def lower_branches(op: Operation) -> Replacement:
    if not op.results:
        return None
    _require_ranked_numbers([value for region in op.regions for value in region.yielded])
    first = op.regions[0].yielded
    if any(a.shape != b.shape for r in op.regions for a, b in zip(first, r.yielded, strict=True)):
        for shapes, *others in trial_shapes([(region, []) for region in op.regions]):
            if not all(all(map(compatible, shapes, other)) for other in others):
                raise Unsupported(
                    f"its branches give different shapes, so {DATA_DEPENDENT}{UNLESS_SIZES}"
                )
    regions = list(map(_returning, op.regions))
    if op.definition is tf.CaseRegion:
        return stablehlo.case.build(op.operands, {}, regions).results
    return stablehlo.if_.build([truth_of(op.operands[0])], {}, regions).results


@legalize(tf.WhileRegion)
def lower_loop(op: Operation, initial: list[Value]) -> Replacement:
    condition, body = op.regions
    _require_ranked_numbers(body.arguments + body.yielded)
    if not op.results or not _keeps_shapes(body, initial):
        raise Unsupported("a value changes its shape from turn to turn, and XLA's loops cannot")
    if not _provably_keeps_shapes(body) and not _elements_are_used(op):
        # Its sizes would fold to the first turn's, and no loop be left for XLA to check.
        raise Unsupported("only sizes are taken from it, and they may change; try --input-shape")
    regions = [_returning(condition, is_condition=True), _returning(body)]
    return stablehlo.while_.build(initial, {}, regions).results


def _elements_are_used(loop: Operation) -> bool:
    pending, seen = [loop], {loop}
    while pending:
        for user in (user for result in pending.pop().results for user in result.users):
            if user.definition.semantics.is_terminator:
                return True
            if user not in seen and not user.definition.semantics.contents:
                seen.add(user)
                pending.append(user)
    return False


def _provably_keeps_shapes(body: Region) -> bool:
    return all(a.shape == b.shape for a, b in zip(body.arguments, body.yielded, strict=True))


def _keeps_shapes(body: Region, initial: list[Value]) -> bool:
    """What cannot be told here, XLA tells when it compiles the loop for the sizes it is given."""
    if _provably_keeps_shapes(body):
        return True
    # A body that always gives one shape is right for the inputs that have it.
    settled = [
        is_static(v.shape) and compatible(v.shape, x.shape)
        for v, x in zip(body.yielded, initial, strict=True)
    ]
    return all(
        all(map(any, zip(settled, map(compatible, before, after), strict=True)))
        for before, after in shapes_around_a_turn(body, initial)
    )
