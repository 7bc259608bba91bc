"""The `tf` dialect's own optimisations. They reassociate floats, so they are not canonical."""

from tflower.dialects import tf
from tflower.ir import Array, Const, Dense, Operation, Val, Value, dense, is_static, one_of
from tflower.ir.types import I64
from tflower.passes.constants import per_channel, scales_safely
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_CONV = tf.Conv2D(Val.image, Const.w, data_format="NHWC").once().named("conv")


def _factors(conv: Operation, w: Dense, k: Dense) -> Array | None:
    """Scaling weights that others use too would copy them."""
    factors = per_channel(k, conv.result.shape)
    if factors is None or not conv.operands[1].has_one_use:
        return None
    return factors if scales_safely(w, factors) else None


def _scaled(conv: Operation, w: Dense, factors: Array) -> Value:
    scaled = tf.Conv2D.build([conv.operands[0], w.scaled(factors)], conv.attrs)
    scaled.extra = conv.extra
    return scaled.result


@rules(tf.Mul(_CONV, Const.k))
def fold_factor_into_filter(conv: Operation, w: Dense, k: Dense) -> Replacement:
    factors = _factors(conv, w, k)
    return None if factors is None else _scaled(conv, w, factors)


@rules(tf.Mul(one_of(tf.BiasAdd, tf.AddV2, tf.Add)(_CONV, Const.b).once().named("total"), Const.k))
def fold_factor_into_filter_and_bias(
    total: Operation, conv: Operation, w: Dense, b: Dense, k: Dense
) -> Replacement:
    factors, terms = _factors(conv, w, k), per_channel(b, conv.result.shape)
    if factors is None or terms is None or total.attrs.get("data_format", "NHWC") != "NHWC":
        return None
    if not scales_safely(b, factors):
        return None
    return _scaled(conv, w, factors) + terms * factors


@rules(tf.Reshape(tf.BroadcastTo(Val.small, Val.unused).once().named("broadcast"), Val.shape))
def reshape_before_broadcasting(op: Operation, broadcast: Operation, small: Value) -> Replacement:
    """Where the reshape only drops axes of size 1, the broadcast gets the lower rank."""
    wide, final = broadcast.result.shape, op.result.shape
    if not (is_static(small.shape) and is_static(wide) and is_static(final)):
        return None
    if len(final) >= len(wide) or [n for n in wide if n != 1] != [n for n in final if n != 1]:
        return None
    given = (1,) * (len(wide) - len(small.shape)) + small.shape
    sizes = iter(size for size, widened in zip(given, wide, strict=True) if widened != 1)
    target = [1 if size == 1 else next(sizes) for size in final]
    return tf.BroadcastTo(tf.Reshape(small, dense(target, I64)), dense(final, I64))
