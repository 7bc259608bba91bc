"""Lowering constants, and ops that make a tensor from a few numbers."""

from tflower.dialects import arith, stablehlo, tf
from tflower.ir import Dense, Value
from tflower.ir.types import I32, I64, NARROW_BITS, bits_of
from tflower.kernels.checks import wrap_axis
from tflower.passes.stablehlo.building import broadcast, iota
from tflower.passes.stablehlo.sizes import converted, entries_of, extents_of
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.Const, arith.constant)
def lower_constant(value: Dense) -> Replacement:
    is_plain = value.element.is_number and value.element not in NARROW_BITS
    return stablehlo.DIALECT.make_constant(value) if is_plain else None


@legalize(tf.Fill)
def lower_fill(dims: Value, value: Value) -> Replacement:
    return broadcast(value, entries_of(dims))


@legalize(tf.Range)
def lower_range(start: Value, limit: Value, delta: Value) -> Replacement:
    if start.element.is_float:
        steps = tf.Cast(tf.Ceil((limit - start) / delta), DstT=I32)
    elif delta.ints() == (1,):
        steps = limit - start
    else:
        first, last, step = (converted(x, I64) for x in (start, limit, delta))
        steps = -tf.FloorDiv(first - last, step)
    counted = iota(I32, entries_of(steps))
    return start + converted(counted, start.element) * delta


@legalize(tf.OneHot)
def lower_one_hot(labels: Value, depth: Value, on: Value, off: Value, axis: int) -> Replacement:
    sizes = extents_of(labels)
    at = wrap_axis(axis, len(sizes) + 1)
    others = [place for place in range(len(sizes) + 1) if place != at]
    sizes[at:at] = entries_of(depth)
    wide = converted(labels, I64 if bits_of(labels.element) > 32 else I32)
    is_hot = stablehlo.compare(
        broadcast(wide, sizes, others), iota(wide.element, sizes, at), comparison_direction="EQ"
    )
    return stablehlo.select(is_hot, broadcast(on, sizes), broadcast(off, sizes))
