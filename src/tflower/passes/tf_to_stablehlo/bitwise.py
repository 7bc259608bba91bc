"""Lowering ops on bits."""

import numpy as np

from tflower.dialects import stablehlo, tf
from tflower.ir import ElementType, Operation, Value, is_static
from tflower.ir.types import U8, U16, U32, U64, bits_of
from tflower.kernels.complex import PARTS
from tflower.passes.stablehlo.building import broadcast_together, reshape
from tflower.passes.stablehlo.sizes import converted, extents_of
from tflower.passes.tf_to_stablehlo.elementwise import is_unsigned
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)

_UNSIGNED = {8: U8, 16: U16, 32: U32, 64: U64}


@legalize(tf.LeftShift, tf.RightShift)
def lower_shift(op: Operation, x: Value, y: Value) -> Replacement:
    """TensorFlow clamps the amount, where XLA would shift every bit out."""
    right = stablehlo.shift_right_logical if is_unsigned(x) else stablehlo.shift_right_arithmetic
    shift = stablehlo.shift_left if op.definition is tf.LeftShift else right
    return shift(*broadcast_together(x, tf.ClipByValue(y, 0, bits_of(y.element) - 1)))


@legalize(tf.PopulationCount)
def lower_population_count(x: Value) -> Replacement:
    return converted(stablehlo.popcnt(x), U8)


@legalize(tf.Bitcast)
def change_width_by_shifting(x: Value, type: ElementType) -> Replacement:
    """Upstream's refinement gives no static shape to a `bitcast_convert` that changes the rank."""
    if is_static(x.shape) or not type.is_number or {x.element, type} & PARTS.keys():
        return None
    old, new = bits_of(x.element), bits_of(type)
    if old == new:
        return None
    bits = tf.Bitcast(x, type=_UNSIGNED[old])
    places = np.arange(0, max(old, new), min(old, new), dtype=_UNSIGNED[max(old, new)].dtype)
    if old > new:
        bits = converted(tf.RightShift(tf.ExpandDims(bits, -1), places), _UNSIGNED[new])
    else:
        bits = tf.Sum(tf.LeftShift(converted(bits, _UNSIGNED[new]), places), [-1])
    return tf.Bitcast(bits, type=type)


@legalize(tf.Bitcast)
def lower_bitcast(x: Value, type: ElementType) -> Replacement:
    if not type.is_number:
        return None
    if x.element not in PARTS and type not in PARTS:
        return stablehlo.bitcast_convert(x, element=type)
    # StableHLO does not take a complex number for its two parts. The bytes are the same.
    old, new = x.element.dtype.itemsize, type.dtype.itemsize
    sizes = extents_of(x)
    sizes = sizes if old == new else [*sizes, old // new] if old > new else sizes[:-1]
    if x.element in PARTS:
        x = tf.Pack(stablehlo.real(x), stablehlo.imag(x), axis=-1)
    part = PARTS.get(type, type)
    sizes += [2] * (type in PARTS) + [part.dtype.itemsize] * (part.dtype.itemsize > 1)
    result = tf.Bitcast(reshape(tf.Bitcast(x, type=U8), sizes), type=part)
    if type not in PARTS:
        return result
    return stablehlo.complex_(*tf.Unpack.build([result], {"num": 2, "axis": -1}).results)
