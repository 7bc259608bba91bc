"""Lowering elementwise ops."""

import math

from tflower.dialects import tf, tfl
from tflower.dialects.tf.layout import channel_axis
from tflower.dialects.tf.sizes import ranked_shape
from tflower.ir import Operation, Value
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

ARITHMETIC = {
    tf.AddV2: tfl.add,
    tf.Sub: tfl.sub,
    tf.Mul: tfl.mul,
    tf.Div: tfl.div,
    tf.RealDiv: tfl.div,
    tf.FloorDiv: tfl.floor_div,
    tf.FloorMod: tfl.floor_mod,
    tf.Pow: tfl.pow_,
    tf.Maximum: tfl.maximum,
    tf.Minimum: tfl.minimum,
    tf.LogicalAnd: tfl.logical_and,
    tf.LogicalOr: tfl.logical_or,
}
ORDERINGS = {
    tf.Less: tfl.less,
    tf.LessEqual: tfl.less_equal,
    tf.Greater: tfl.greater,
    tf.GreaterEqual: tfl.greater_equal,
}
EQUALITIES = {tf.Equal: tfl.equal, tf.NotEqual: tfl.not_equal}

# Where both ways to compute log(1 + x) have a relative error of about 1e-5.
_LOG1P_SWITCH = 0.012


@prepare(tf.BiasAdd)
def bias_add_as_add(x: Value, bias: Value, data_format: str) -> Replacement:
    if data_format.endswith("C"):
        return x + bias
    rank = len(ranked_shape(x))
    return x + tf.Reshape(bias, [-1] + [1] * (rank - 1 - channel_axis(data_format, rank)))


@prepare(tf.ClipByValue)
def expand_clip(x: Value, low: Value, high: Value) -> Replacement:
    return tf.Maximum(tf.Minimum(x, high), low)


@prepare(tf.SquaredDifference)
def subtract_then_square(x: Value, y: Value) -> Replacement:
    """SUB takes more ranks and types. The optimiser joins the two again where it can."""
    return tf.Square(x - y)


@prepare(tf.IsFinite)
def compare_with_infinity(x: Value) -> Replacement:
    return tf.Less(tf.Abs(x), math.inf)


@prepare(tf.Expm1)
def expand_expm1(x: Value) -> Replacement:
    """Unlike exp(x) - 1, this does not cancel near 0."""
    return tf.Tanh(x * 0.5) * (tf.Exp(x) + 1)


def log1p(x: Value, magnitude: Value) -> Value:
    """Near 0, a rational function is closer: 1 + x rounds, and XNNPACK's LOG is off by 1e-7.

    NaN takes that way too, since the same LOG gives a number for it.
    """
    return tf.SelectV2(tf.Greater(magnitude, _LOG1P_SWITCH), tf.Log(x + 1), x / (x * 0.5 + 1))


@prepare(tf.Log1p)
def expand_log1p(x: Value) -> Replacement:
    return log1p(x, tf.Abs(x))


@prepare(tf.Select)
def select_as_select_v2(condition: Value, x: Value, y: Value) -> Replacement:
    rank = len(ranked_shape(x))
    if len(ranked_shape(condition)) == 1 and rank > 1:
        condition = tf.Reshape(condition, [-1] + [1] * (rank - 1))
    return tf.SelectV2(condition, x, y)


@legalize(tf.Equal, tf.NotEqual)
def lower_equality(
    op: Operation, x: Value, y: Value, incompatible_shape_error: bool
) -> Replacement:
    if not incompatible_shape_error and op.result.shape is None:
        raise Unsupported("it compares shapes that may not broadcast")
    return EQUALITIES[op.definition](x, y)


lower_directly(
    legalize,
    {
        tf.Abs: tfl.abs_,
        tf.Ceil: tfl.ceil,
        tf.Cos: tfl.cos,
        tf.Exp: tfl.exp,
        tf.Floor: tfl.floor,
        tf.Log: tfl.log,
        tf.LogicalNot: tfl.logical_not,
        tf.Neg: tfl.neg,
        tf.Round: tfl.round_,
        tf.Rsqrt: tfl.rsqrt,
        tf.Sign: tfl.sign,
        tf.Sin: tfl.sin,
        tf.Sqrt: tfl.sqrt,
        tf.Square: tfl.square,
        tf.Atan2: tfl.atan2,
        **ARITHMETIC,
        **ORDERINGS,
        tf.SelectV2: tfl.select_v2,
    },
)
