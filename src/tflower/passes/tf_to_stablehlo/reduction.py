"""Lowering ops that combine the elements along axes."""

from tflower.dialects import stablehlo, tf
from tflower.dialects.stablehlo.windows import padding_of
from tflower.ir import ElementType, OpDef, Operation, TensorType, Value, dense
from tflower.ir.types import I32, I64, U64
from tflower.kernels.reduction import extreme
from tflower.passes.stablehlo.building import (
    broadcast,
    iota,
    pad,
    reduced,
    region,
    splat_like,
    window,
)
from tflower.passes.stablehlo.sizes import RunTimeInt, as_scalar, extents_of, most, scalar, total
from tflower.passes.tf.decomposing.reduction import scan_along_any_axis
from tflower.passes.tf_to_stablehlo.elementwise import is_unsigned, widened
from tflower.passes.tf_to_stablehlo.shape import constant_axes
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)

_COMBINERS = {
    tf.Sum: stablehlo.add,
    tf.Prod: stablehlo.multiply,
    tf.Max: stablehlo.maximum,
    tf.Min: stablehlo.minimum,
    tf.All: stablehlo.and_,
    tf.Any: stablehlo.or_,
}


def neutral(combine: OpDef, element: ElementType) -> object:
    if combine in (stablehlo.maximum, stablehlo.minimum):
        return extreme(element.dtype, largest=combine is stablehlo.minimum)
    return combine in (stablehlo.multiply, stablehlo.and_)


def _reduce(combine: OpDef, x: Value, axes: list[int]) -> Value:
    start = neutral(combine, x.element)
    return reduced(stablehlo.reduce, combine, x, start, dimensions=tuple(axes))


@legalize(*_COMBINERS)
def lower_reduction(op: Operation, x: Value, axes: Value, keep_dims: bool) -> Replacement:
    sizes = extents_of(x)
    gone, combine = constant_axes(axes, len(sizes)), _COMBINERS[op.definition]
    wide = widened(x) if op.definition in (tf.Sum, tf.Prod) else x
    result = tf.Cast(_reduce(combine, wide, gone), DstT=x.element)
    if not keep_dims:
        return result
    # As a broadcast, it merges with the one that usually follows.
    kept = [axis for axis in range(len(sizes)) if axis not in gone]
    return broadcast(result, [n if axis in kept else 1 for axis, n in enumerate(sizes)], kept)


@legalize(tf.Mean)
def divide_the_sum(x: Value, axes: Value, keep_dims: bool) -> Replacement:
    """TensorFlow adds integers up in 64 bits."""
    sizes = extents_of(x)
    gone = constant_axes(axes, len(sizes))
    count, wide = total(sizes[axis] for axis in gone), widened(x)
    if x.element.is_integer:
        count, wide = most(count, 1), tf.Cast(x, DstT=U64 if is_unsigned(x) else I64)
    sums = tf.Sum(wide, gone, keep_dims=keep_dims)
    return tf.Cast(tf.Div(sums, as_scalar(count, wide.element)), DstT=x.element)


@legalize(tf.ArgMax, tf.ArgMin)
def lower_position(op: Operation, x: Value, axis: Value, output_type: ElementType) -> Replacement:
    """The first of equals wins, and NaN never does."""
    sizes = extents_of(x)
    (at,) = constant_axes(axis, len(sizes))
    combine = stablehlo.maximum if op.definition is tf.ArgMax else stablehlo.minimum
    if x.element.is_float:
        x = tf.SelectV2(tf.Equal(x, x), x, dense(neutral(combine, x.element), x.element))
    others = [place for place in range(len(sizes)) if place != at]
    is_best = tf.Equal(x, broadcast(_reduce(combine, x, [at]), sizes, others))
    places = tf.SelectV2(is_best, iota(I32, sizes, at), dense(neutral(stablehlo.minimum, I32), I32))
    return tf.Cast(_reduce(stablehlo.minimum, places, [at]), DstT=output_type)


@legalize(tf.Cumsum)
def lower_cumsum(
    op: Operation, x: Value, axis: Value, exclusive: bool, reverse: bool
) -> Replacement:
    rank = x.rank or 0
    if axis.ints() is None and rank > 1:
        return scan_along_any_axis(op, x, axis)
    (at,) = constant_axes(axis, rank)
    terms = widened(x)
    if exclusive:
        more, fewer = ([step * (place == at) for place in range(rank)] for step in (1, -1))
        low, high = (fewer, more) if reverse else (more, fewer)
        terms = pad(terms, scalar(0, terms.element), low, high)
    length = extents_of(x)[at]
    if isinstance(length, int):
        return tf.Cast(_sums_by_window(terms, at, max(length, 1), reverse), DstT=x.element)
    return tf.Cast(_sums_by_doubling(terms, at, reverse), DstT=x.element)


def _sums_by_window(terms: Value, at: int, length: int, reverse: bool) -> Value:
    """XLA knows this form for a scan, and does not take quadratic time."""
    taps = tuple(length if axis == at else 1 for axis in range(terms.rank or 0))
    borders = padding_of([(0, n - 1) if reverse else (n - 1, 0) for n in taps])
    return reduced(
        stablehlo.reduce_window, stablehlo.add, terms, 0, window_dimensions=taps, padding=borders
    )


def _sums_by_doubling(terms: Value, at: int, reverse: bool) -> Value:
    """A window's size must be static. So a loop adds what lies 1, 2, 4, ... places away."""

    def goes_on(reach: Value, sums: Value) -> list[Value]:
        length = as_scalar(extents_of(sums)[at])
        return [stablehlo.compare(reach, length, comparison_direction="LT")]

    def step(reach: Value, sums: Value) -> list[Value]:
        sizes, zeros = extents_of(sums), splat_like(sums, 0)
        offset = RunTimeInt(reach) if reverse else sizes[at] - RunTimeInt(reach)
        longer = stablehlo.concatenate(*((sums, zeros) if reverse else (zeros, sums)), dimension=at)
        shifted = window(longer, [offset if axis == at else 0 for axis in range(len(sizes))], sizes)
        return [as_scalar(2 * RunTimeInt(reach)), stablehlo.add(sums, shifted)]

    types = [TensorType(I32, ()), terms.type]
    regions = [region(types, goes_on), region(types, step)]
    return stablehlo.while_.build([scalar(1, I32), terms], {}, regions).results[1]
