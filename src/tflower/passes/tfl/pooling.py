"""Pooling before a layer, so that the layer has fewer places to compute."""

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value
from tflower.passes.tfl.activation import PLAIN
from tflower.passes.tfl.sizes import COST_OF_A_PASS
from tflower.passes.tfl.target import LITERT
from tflower.passes.tfl.weights import activation_of
from tflower.rewrite import Replacement, RuleSet

streamlining = RuleSet(tfl.DIALECT)

_CONVOLUTION = tfl.conv_2d(Val.image, Const.w, Val.bias, stride_h=1, stride_w=1, **PLAIN)


@streamlining(tfl.average_pool_2d(_CONVOLUTION.once().named("conv")))
def pool_before_pointwise_convolution(
    op: Operation, conv: Operation, image: Value, w: Dense, bias: Value
) -> Replacement:
    """An average leaves out the border, so it keeps a bias as it is."""
    outputs, *taps, inputs = w.shape
    saved = (op.attrs["stride_h"] * op.attrs["stride_w"] - 1) * inputs * outputs
    added = max(inputs - outputs, 0) * op.attrs["filter_height"] * op.attrs["filter_width"]
    if taps != [1, 1] or saved <= added * COST_OF_A_PASS or not LITERT.accepts(conv):
        return None
    return conv.rebuild(op.rebuild(image, **PLAIN), w, bias, **activation_of(op))
