"""Lowering ops that join or split tensors."""

from itertools import accumulate, pairwise

from tflower.dialects import stablehlo, tf
from tflower.ir import Value
from tflower.passes.stablehlo.building import sliced_along
from tflower.passes.stablehlo.sizes import Extent, entries_of, extents_of, if_negative, most
from tflower.passes.tf_to_stablehlo.shape import constant_axes
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


def _axis(x: Value, axis: Value) -> int:
    return constant_axes(axis, x.rank or 0)[0]


def _parts(x: Value, axis: int, sizes: list[Extent]) -> list[Value]:
    return [sliced_along(x, axis, *ends) for ends in pairwise(accumulate(sizes, initial=0))]


@legalize(tf.ConcatV2)
def lower_concat(values: list[Value], axis: Value) -> Replacement:
    return stablehlo.concatenate(*values, dimension=_axis(values[0], axis))


@legalize(tf.Pack)
def pack_by_concatenating(values: list[Value], axis: int) -> Replacement:
    return tf.ConcatV2(*(tf.ExpandDims(value, axis) for value in values), axis)


@legalize(tf.Unpack)
def lower_unpack(x: Value, num: int, axis: int) -> Replacement:
    return [tf.Squeeze(part, squeeze_dims=(axis,)) for part in _parts(x, axis, [1] * num)]


@legalize(tf.Split)
def lower_split(x: Value, axis: Value, num_split: int) -> Replacement:
    at = _axis(x, axis)
    return _parts(x, at, [extents_of(x)[at] // num_split] * num_split)


@legalize(tf.SplitV)
def lower_split_by_sizes(x: Value, sizes: Value, axis: Value) -> Replacement:
    at, given = _axis(x, axis), entries_of(sizes)
    rest = extents_of(x)[at] - sum(most(size, 0) for size in given)
    return _parts(x, at, [if_negative(size, rest, size) for size in given])
