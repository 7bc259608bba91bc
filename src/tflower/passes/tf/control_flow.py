"""Simplifying branches and loops."""

from tflower.dialects import tf
from tflower.ir import Const, Dense, Operation, Value, clone_region
from tflower.kernels.control_flow import truth
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.IfRegion(Const.taken), opaque=True)
def take_known_branch(op: Operation, taken: Dense) -> Replacement:
    return clone_region(op.regions[0 if truth(taken.array()) else 1])


@rules(tf.WhileRegion)
def capture_loop_invariants(op: Operation, initial: list[Value]) -> Replacement:
    """A value that the body yields unchanged is used from outside, where more is known of it."""
    body = op.regions[1]
    fixed = {i for i, value in enumerate(body.yielded) if value in (body.arguments[i], initial[i])}
    if not fixed or len(fixed) == len(initial):
        return None
    carried = [i for i in range(len(initial)) if i not in fixed]
    regions = [
        clone_region(region, {region.arguments[i]: initial[i] for i in fixed})
        for region in op.regions
    ]
    old_yield = regions[1].terminator
    old_yield.unlink()
    kept = [old_yield.operands[i] for i in carried]
    regions[1].insert(tf.Yield.build(kept, location=old_yield.location))
    results = iter(tf.WhileRegion.build([initial[i] for i in carried], {}, regions).results)
    return [initial[i] if i in fixed else next(results) for i in range(len(initial))]
