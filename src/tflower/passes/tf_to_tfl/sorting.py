"""Lowering ops that rank elements."""

from tflower.dialects import tf, tfl
from tflower.ir import ElementType, Value
from tflower.ir.types import I16, I32
from tflower.passes.tf_to_tfl.direct import build_builtin
from tflower.passes.tf_to_tfl.exact_types import fit_for, like
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.TopKV2)
def lower_top_k(x: Value, k: Value, index_type: ElementType) -> Replacement:
    given = I16 if index_type is I16 else I32
    values, places = build_builtin(
        tfl.topk_v2, fit_for(tfl.topk_v2, x), k, index_type=given
    ).results
    return [like(x, values), places if given is index_type else tf.Cast(places, DstT=index_type)]
