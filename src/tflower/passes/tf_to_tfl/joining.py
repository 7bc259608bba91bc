"""Lowering ops that join or split tensors."""

from tflower.dialects import tf, tfl
from tflower.ir import Value, is_static
from tflower.ir.types import I64
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


def constant_axis(axis: Value) -> int:
    known = axis.ints()
    if known is None:
        raise Unsupported("its axis is not a constant")
    return known[0]


@prepare(tf.Unpack)
def unpack_by_splitting(x: Value, num: int, axis: int) -> Replacement:
    """LiteRT's SPLIT takes i64, the type of some shapes, and its UNPACK does not."""
    if x.element is not I64:
        return None
    parts = tf.Split.build([axis, x], {"num_split": num}).results
    return [tf.Squeeze(part, squeeze_dims=(axis,)) for part in parts]


@prepare(tf.Unpack)
def unpack_by_gathering(x: Value, num: int, axis: int) -> Replacement:
    """UNPACK fails on a tensor that turns out to be empty."""
    if is_static(x.shape):
        return None
    return [tf.GatherV2(x, place, axis) for place in range(num)]


@legalize(tf.ConcatV2)
def lower_concat(values: list[Value], axis: Value) -> Replacement:
    return tfl.concatenation(*values, axis=constant_axis(axis))


@legalize(tf.Pack)
def lower_pack(values: list[Value], axis: int) -> Replacement:
    return tfl.pack(*values, values_count=len(values), axis=axis)


lower_directly(
    legalize,
    {tf.Unpack: tfl.unpack, tf.Split: tfl.split, tf.SplitV: tfl.split_v},
    renamed={"num_split": "num_splits"},
)
