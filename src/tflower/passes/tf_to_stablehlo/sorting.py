"""Lowering ops that rank elements."""

import numpy as np

from tflower.dialects import stablehlo, tf
from tflower.ir import ElementType, TensorType, Value, dense
from tflower.ir.types import I32
from tflower.passes.stablehlo.building import iota, region, sliced_along
from tflower.passes.stablehlo.sizes import converted, entries_of, extents_of
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.TopKV2)
def sort_and_slice(x: Value, k: Value, index_type: ElementType) -> Replacement:
    """XLA knows this form, with a total order, and does not sort everything."""
    sizes, keys = extents_of(x), x
    last, (count,) = len(sizes) - 1, entries_of(k)
    order = "TOTALORDER" if x.element.is_float else "NOTYPE"
    if x.element.is_float:  # NaN comes last, and -0 ties with 0.
        keys = tf.SelectV2(tf.Equal(x, x), x, dense(-np.inf, x.element))
        keys = tf.SelectV2(tf.Equal(x, 0), dense(0, x.element), keys)

    def precedes(a: Value, b: Value, *_: Value) -> list[Value]:
        return [stablehlo.compare(a, b, comparison_direction="GT", compare_type=order)]

    comparator = region([TensorType(e, ()) for e in (x.element, x.element, I32, I32)], precedes)
    attrs = {"dimension": last, "is_stable": True}
    ranked = stablehlo.sort.build([keys, iota(I32, sizes, last)], attrs, [comparator]).results
    values, places = (sliced_along(result, last, 0, count) for result in ranked)
    if keys is not x:
        values = tf.GatherV2(x, places, last, batch_dims=last)
    return [values, converted(places, index_type)]
