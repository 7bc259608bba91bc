"""Recognising a dilated convolution in the three ops that TensorFlow writes for one."""

from tflower.dialects import tf
from tflower.ir import Const, Dense, Operation, Val, Value, is_static, one_of
from tflower.kernels.windows import Window
from tflower.passes.tf.windows import window_for
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_CONVOLUTION = one_of(tf.Conv2D, tf.Conv3D, tf.DepthwiseConv2dNative)
_SPREAD = tf.SpaceToBatchND(Val.image, Const.rates, Const.pads)


@rules(
    tf.BatchToSpaceND(
        _CONVOLUTION(_SPREAD, Val.weights).once().named("conv"), Const.same_rates, Const.cuts
    )
)
def recognise_dilated_conv(
    image: Value,
    rates: Dense,
    pads: Dense,
    weights: Value,
    conv: Operation,
    same_rates: Dense,
    cuts: Dense,
) -> Replacement:
    if (
        rates.shape != (len(conv.attrs["strides"]) - 2,)
        or rates.array().tolist() != same_rates.array().tolist()
    ):
        return None
    return _dilate(conv, image, weights, rates.array().tolist(), _borders(pads, cuts))


@rules(
    tf.BatchToSpaceND(
        tf.Reshape(
            _CONVOLUTION(tf.Reshape(_SPREAD.named("spread"), Val.raised), Val.weights)
            .once()
            .named("conv"),
            Val.lowered,
        ),
        Const.same_rates,
        Const.cuts,
    )
)
def recognise_dilated_conv_1d(
    op: Operation,
    spread: Operation,
    image: Value,
    rates: Dense,
    pads: Dense,
    weights: Value,
    conv: Operation,
    same_rates: Dense,
    cuts: Dense,
) -> Replacement:
    """The same along one axis, as a convolution of height 1."""
    if rates.shape != (1,) or rates.array().tolist() != same_rates.array().tolist():
        return None
    for flat, raised in ((spread.result, conv.operands[0]), (op.operands[0], conv.result)):
        if flat.shape is None or raised.shape != (flat.shape[0], 1, *flat.shape[1:]):
            return None
    dilations, borders = [1, rates.array().item()], [(0, 0), *_borders(pads, cuts)]
    result = _dilate(conv, tf.ExpandDims(image, 1), weights, dilations, borders)
    return result and tf.Squeeze(result, squeeze_dims=(1,))


def _borders(pads: Dense, cuts: Dense) -> list[tuple[int, int]]:
    """Padding that is cropped from the output again never mattered."""
    left = pads.array().astype(int).reshape(-1, 2) - cuts.array().reshape(-1, 2)
    return [(before, after) for before, after in left.tolist()]


def _dilate(
    conv: Operation, x: Value, weights: Value, rates: list[int], borders: list[tuple[int, int]]
) -> Value | None:
    plain = Window((1,) * len(rates), (1,) * len(rates), "VALID")
    if window_for(conv) != plain or not conv.attrs["data_format"].endswith("C"):
        return None
    if min(map(min, borders)) < 0 or not is_static(weights.shape):
        return None
    padded = tf.Pad(x, [(0, 0), *borders, (0, 0)])
    return conv.rebuild(padded, weights, dilations=(1, *rates, 1))
