"""Lowering ops that rank elements."""

from tflower.dialects import tf, tfl
from tflower.ir import ElementType, Value
from tflower.ir.types import I16, I32
from tflower.passes.tf.positions import in_i32
from tflower.passes.tf_to_tfl.exact_types import fit_for, like
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.TopKV2)
def lower_top_k(x: Value, k: Value, index_type: ElementType) -> Replacement:
    given = I16 if index_type is I16 else I32
    count = k if k.element is I16 and k.constant is None else in_i32(k)
    values, places = tfl.topk_v2.build(
        [fit_for(tfl.topk_v2, x), count], {"index_type": given}
    ).results
    return [like(x, values), places if given is index_type else tf.Cast(places, DstT=index_type)]
