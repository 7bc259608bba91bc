"""Lowering branches and loops."""

from tflower.dialects import tf, tfl
from tflower.ir import Operation, Region, clone_region
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


def _with_tfl_yield(region: Region) -> Region:
    copy = clone_region(region)
    old = copy.terminator
    old.unlink()
    copy.insert(tfl.yield_.build(old.operands, location=old.location))
    return copy


@legalize(tf.IfRegion, tf.WhileRegion)
def lower_control_flow(op: Operation) -> Replacement:
    if not op.results:
        return None
    target = tfl.if_ if op.definition is tf.IfRegion else tfl.while_
    return target.build(op.operands, {}, [_with_tfl_yield(region) for region in op.regions]).results
