"""Recognising a dilated convolution in the three ops that TensorFlow writes for one."""

from tflower.dialects import tf
from tflower.ir import Const, Dense, Operation, Val, Value, is_static, one_of
from tflower.kernels.windows import Window
from tflower.passes.tf.differences import constant_difference
from tflower.passes.tf.windows import window_for
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_CONVOLUTION = one_of(tf.Conv2D, tf.Conv3D, tf.DepthwiseConv2dNative)
_SPREAD = tf.SpaceToBatchND(Val.image, Const.rates, Val.pads)


@rules(
    tf.BatchToSpaceND(
        _CONVOLUTION(_SPREAD, Val.weights).once().named("conv"), Const.same_rates, Val.cuts
    )
)
def recognise_dilated_conv(
    image: Value,
    rates: Dense,
    pads: Value,
    weights: Value,
    conv: Operation,
    same_rates: Dense,
    cuts: Value,
) -> Replacement:
    if (
        rates.shape != (len(conv.attrs["strides"]) - 2,)
        or rates.array().tolist() != same_rates.array().tolist()
    ):
        return None
    return _dilate(conv, image, weights, rates.array().tolist(), _borders(pads, cuts))


_RAISED = one_of(tf.Reshape, tf.ExpandDims)(_SPREAD.named("spread"), Val.raised)
_ROW = _CONVOLUTION(_RAISED, Val.weights).once().named("conv")


@rules(tf.BatchToSpaceND(tf.Reshape(_ROW, Val.lowered), Const.same_rates, Val.cuts))
@rules(
    tf.BatchToSpaceND(tf.Squeeze(_ROW), Const.same_rates, Val.cuts),
    name="recognise_squeezed_dilated_conv",
)
def recognise_dilated_conv_1d(
    op: Operation,
    spread: Operation,
    image: Value,
    rates: Dense,
    pads: Value,
    weights: Value,
    conv: Operation,
    same_rates: Dense,
    cuts: Value,
) -> Replacement:
    """The same along one axis, as a convolution of height 1."""
    if rates.shape != (1,) or rates.array().tolist() != same_rates.array().tolist():
        return None
    for flat, raised in ((spread.result, conv.operands[0]), (op.operands[0], conv.result)):
        if flat.shape is None or raised.shape != (flat.shape[0], 1, *flat.shape[1:]):
            return None
    dilations, borders = [1, rates.array().item()], _borders(pads, cuts)
    result = _dilate(
        conv, tf.ExpandDims(image, 1), weights, dilations, borders and [(0, 0), *borders]
    )
    return result and tf.Squeeze(result, squeeze_dims=(1,))


def _borders(pads: Value, cuts: Value) -> list[tuple[int, int]]:
    """Padding that is cropped from the output again never mattered. Empty if the run decides."""
    left = constant_difference(pads, cuts) or []
    return list(zip(left[::2], left[1::2], strict=False))


def _dilate(
    conv: Operation, x: Value, weights: Value, rates: list[int], borders: list[tuple[int, int]]
) -> Value | None:
    plain = Window((1,) * len(rates), (1,) * len(rates), "VALID")
    if window_for(conv) != plain or not conv.attrs["data_format"].endswith("C"):
        return None
    if len(borders) != len(rates) or min(map(min, borders)) < 0 or not is_static(weights.shape):
        return None
    padded = tf.Pad(x, [(0, 0), *borders, (0, 0)])
    return conv.rebuild(padded, weights, dilations=(1, *rates, 1))
