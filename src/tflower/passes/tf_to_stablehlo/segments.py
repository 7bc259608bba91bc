"""Lowering ops that combine the rows that have the same id."""

from tflower.dialects import stablehlo, tf
from tflower.ir import OpDef, Operation, Value
from tflower.passes.tf.decomposing.segments import empty_segments
from tflower.passes.tf_to_stablehlo.scatter import Combiner, scatter, taking_update_if
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


def _keeping_old_if(direction: str) -> Combiner:
    return lambda old, update: taking_update_if(direction)(update, old)


_COMBINERS: dict[OpDef, Combiner] = {
    tf.UnsortedSegmentSum: stablehlo.add,
    tf.UnsortedSegmentProd: stablehlo.multiply,
    tf.UnsortedSegmentMax: _keeping_old_if("GT"),
    tf.UnsortedSegmentMin: _keeping_old_if("LT"),
}


@legalize(*_COMBINERS)
def scatter_the_rows(op: Operation, x: Value, segments: Value) -> Replacement:
    return scatter(
        empty_segments(op), segments, x, _COMBINERS[op.definition], segments.rank or 0, 1
    )
