"""Lowering ops that find elements."""

from tflower.dialects import tf, tfl
from tflower.ir import ElementType, Value
from tflower.ir.types import BOOL
from tflower.passes.tf_to_tfl.exact_types import fit_for, like
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.Where)
def lower_where(condition: Value) -> Replacement:
    is_taken = tfl.where.takes(condition.element)
    return tfl.where(condition if is_taken else tf.Cast(condition, DstT=BOOL))


@legalize(tf.Unique)
def lower_unique(x: Value, out_idx: ElementType) -> Replacement:
    values, places = tfl.unique.build([fit_for(tfl.unique, x)], {"idx_out_type": out_idx}).results
    return [like(x, values), places]


@legalize(tf.Bucketize)
def lower_bucketize(x: Value, boundaries: tuple[float, ...]) -> Replacement:
    builtin = tfl.bucketize.build([x], {"boundaries": boundaries})
    return builtin.result if boundaries and LITERT.accepts(builtin) else None
