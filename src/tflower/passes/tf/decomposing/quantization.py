"""Fake quantization, in float arithmetic.

The last bit decides a tie, so each step is the one that TensorFlow takes. These are fallbacks, to
keep the ops whole until they are lowered.
"""

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.quantization import MOST_SCALED_BITS, integer_range
from tflower.dialects.tf.sizes import ranked_shape
from tflower.ir import Operation, Value, dense
from tflower.kernels.reduction import finite_extreme
from tflower.rewrite import Replacement, RuleSet

fallbacks = RuleSet(tf.DIALECT)


def _clamped(x: Value, low: Value | float, high: Value | float) -> Value:
    return tf.Maximum(tf.Minimum(x, high), low)


def _attribute(op: Operation, name: str) -> Value:
    return tf.DIALECT.make_constant(dense(op.attrs[name], op.result.element))


def _half_up(x: Value) -> Value:
    """Unlike floor(x + 0.5), it is right for the float just below a half."""
    below = tf.Floor(x)
    return tf.SelectV2(tf.Less(x - below, 0.5), below, below + 1)


@fallbacks(
    tf.FakeQuantWithMinMaxArgs, tf.FakeQuantWithMinMaxVars, tf.FakeQuantWithMinMaxVarsPerChannel
)
def expand_fake_quant(op: Operation, x: Value, num_bits: int, narrow_range: bool) -> Replacement:
    low, high = op.operands[1:] or [_attribute(op, "min"), _attribute(op, "max")]
    first, last = int(narrow_range), 2**num_bits - 1
    # A range of only 0 gives 0. Any other width would do for it.
    is_void = tf.LogicalAnd(tf.Equal(low, 0), tf.Equal(high, 0))
    width = tf.SelectV2(is_void, 1, high - low)
    step, inverse = width / (last - first), tf.RealDiv(last - first, width)
    zero = _half_up(_clamped(tf.Sub(first, low / step), first, last))
    lowest, highest = tf.Sub(first, zero) * step, tf.Sub(last, zero) * step

    def in_steps(value: Value) -> Value:
        shifted: Value = tf.Relu(value - lowest)
        return shifted / step if op.definition is tf.FakeQuantWithMinMaxVars else shifted * inverse

    # Between a product and a sum, the upper clamp also keeps XLA from rounding the two only once.
    steps = tf.Minimum(in_steps(x), in_steps(highest))
    return tf.Mul(tf.Floor(steps - (zero - first) + 0.5), tf.SelectV2(is_void, 0, step))


def _integer_ends(op: Operation, x: Value) -> list[Value]:
    """`num_bits` may be an input, so they are looked up."""
    how = op.attrs["signed_input"], op.attrs["narrow_range"]
    ranges = [integer_range(max(bits, 1), *how) for bits in range(MOST_SCALED_BITS + 1)]
    num_bits = op.attrs.get("num_bits") or op.operands[3]
    with np.errstate(over="ignore"):
        tables = [dense(ends, x.element) for ends in np.array(ranges, float).T]
    return [tf.GatherV2(table, num_bits, 0) for table in tables]


def _limits(x: Value, low: Value, high: Value, range_given: bool, axis: int) -> list[Value]:
    """They broadcast against `x`."""
    if range_given and axis == -1:
        return [low, high]
    rank = len(ranked_shape(x))
    if not range_given:
        others = [other for other in range(rank) if other != axis]
        low, high = (tf.Min(x, others), tf.Max(x, others)) if others else (x, x)
    shape = [] if axis == -1 else [-1] + [1] * (rank - 1 - axis)
    return [tf.Reshape(low, shape), tf.Reshape(high, shape)]


def _scale_to_reach(end: Value, limit: Value) -> Value:
    unbounded = dense(finite_extreme(end.element.dtype, largest=True), end.element)
    return tf.SelectV2(tf.Greater(end * limit, 0), end / limit, unbounded)


@fallbacks(tf.QuantizeAndDequantizeV2, tf.QuantizeAndDequantizeV3, tf.QuantizeAndDequantizeV4)
def expand_quantize_and_dequantize(
    op: Operation, x: Value, low: Value, high: Value, range_given: bool, axis: int
) -> Replacement:
    first, last = _integer_ends(op, x)
    low, high = _limits(x, low, high, range_given, axis)
    from_low, from_high = _scale_to_reach(first, low), _scale_to_reach(last, high)
    by_low = tf.Less(from_low, from_high)
    step = tf.SelectV2(by_low, low, high) / tf.SelectV2(by_low, first, last)
    if range_given:
        low, high = tf.SelectV2(by_low, low, first * step), tf.SelectV2(by_low, last * step, high)
        x = _clamped(x, low, high)
    steps = x * tf.Minimum(from_low, from_high)
    is_half_up = op.attrs.get("round_mode") == "HALF_UP"
    return (tf.Floor(steps + 0.5) if is_half_up else tf.Round(steps)) * step
