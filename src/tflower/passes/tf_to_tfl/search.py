"""Lowering ops that find elements."""

from tflower.dialects import tf, tfl
from tflower.ir import Value
from tflower.ir.types import BOOL
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.Where)
def lower_where(condition: Value) -> Replacement:
    is_taken = condition.element.name in tfl.where.versions
    return tfl.where(condition if is_taken else tf.Cast(condition, DstT=BOOL))
