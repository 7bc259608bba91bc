"""Simplifying ops that join or split tensors."""

from tflower.dialects import tf
from tflower.ir import Operation, Value, dense
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tf.DIALECT)
rules = RuleSet(tf.DIALECT)


@canonical(tf.ConcatV2)
def drop_empty_parts(values: list[Value], axis: Value) -> Replacement:
    at = axis.ints()
    if at is None:
        return None
    parts = [value for value in values if not value.shape or value.shape[at[0]] != 0] or values[:1]
    if len(parts) == 1:
        return parts[0]
    return tf.ConcatV2(*parts, axis) if len(parts) < len(values) else None


@canonical(tf.Split, tf.SplitV)
def drop_split_into_one(x: Value, num_split: int) -> Replacement:
    return x if num_split == 1 else None


@rules(tf.Concat)
def use_concat_v2(axis: Value, values: list[Value]) -> Replacement:
    return tf.ConcatV2(*values, axis)


@rules(tf.Pack)
def pack_one_as_expand_dims(values: list[Value], axis: int) -> Replacement:
    return tf.ExpandDims(values[0], axis) if len(values) == 1 else None


@rules(tf.Unpack, tf.Split, tf.SplitV)
def use_known_parts(op: Operation) -> Replacement:
    """The static sizes among the parts of a shape become constants, even if others are not."""
    known = [r.contents is not None and r.ints() is not None and bool(r.users) for r in op.results]
    if not any(known):
        return None
    twins = op.definition.build(op.operands, op.attrs).results
    return [
        tf.DIALECT.make_constant(dense(old.contents, old.element)) if is_known else twin
        for old, twin, is_known in zip(op.results, twins, known, strict=True)
    ]
