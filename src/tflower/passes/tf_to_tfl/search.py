"""Lowering ops that find elements."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import sizes_of
from tflower.ir import ElementType, Value
from tflower.ir.types import BOOL
from tflower.passes.tf.positions import count_up_to
from tflower.passes.tf_to_tfl.exact_types import fit_for, like
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.Where)
def lower_where(condition: Value) -> Replacement:
    if condition.rank == 0:  # The kernel takes no scalar.
        return tf.Slice(tf.Where(tf.Reshape(condition, [1])), [0, 0], [-1, 0])
    is_taken = tfl.where.takes(condition.element)
    return tfl.where(condition if is_taken else tf.Cast(condition, DstT=BOOL))


def _unique_floats(x: Value, out_idx: ElementType) -> list[Value]:
    """To the kernel, NaN equals everything. So it numbers the rest, and each NaN gets its own."""
    is_number, own = tf.Equal(x, x), count_up_to(sizes_of(x)[0])
    numbers = tfl.unique.build([fit_for(tfl.unique, tf.SelectV2(is_number, x, 0))]).results[1]
    keys = tf.SelectV2(is_number, numbers, tf.Sub(-1, own))
    distinct, places = tf.Unique.build([keys], {"out_idx": out_idx}).results
    firsts = tf.UnsortedSegmentMin(own, places, sizes_of(distinct)[0])
    return [tf.GatherV2(x, firsts, 0), places]


@legalize(tf.Unique)
def lower_unique(x: Value, out_idx: ElementType) -> Replacement:
    if x.element.is_float:
        return _unique_floats(x, out_idx)
    values, places = tfl.unique.build([fit_for(tfl.unique, x)], {"idx_out_type": out_idx}).results
    return [like(x, values), places]


@legalize(tf.Bucketize)
def lower_bucketize(x: Value, boundaries: tuple[float, ...]) -> Replacement:
    builtin = tfl.bucketize.build([x], {"boundaries": boundaries})
    return builtin.result if boundaries and LITERT.accepts(builtin) else None
