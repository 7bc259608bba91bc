"""Pooling before a layer, so that the layer has fewer places to compute."""

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value
from tflower.passes.tfl.activation import PLAIN
from tflower.passes.tfl.target import LITERT
from tflower.passes.tfl.weights import activation_of
from tflower.rewrite import Replacement, RuleSet

streamlining = RuleSet(tfl.DIALECT)

_FEWEST_OUTPUTS = 16
"""With fewer, pooling more channels may cost what the layer saves."""

_CONVOLUTION = tfl.conv_2d(Val.image, Const.w, Val.bias, stride_h=1, stride_w=1, **PLAIN)


@streamlining(tfl.average_pool_2d(_CONVOLUTION.once().named("conv")))
def pool_before_pointwise_convolution(
    op: Operation, conv: Operation, image: Value, w: Dense, bias: Value
) -> Replacement:
    """An average leaves out the border, so it keeps a bias as it is."""
    outputs, *taps, inputs = w.shape
    if taps != [1, 1] or outputs < min(inputs, _FEWEST_OUTPUTS) or not LITERT.accepts(conv):
        return None
    if op.attrs["stride_h"] == op.attrs["stride_w"] == 1:
        return None
    return conv.rebuild(op.rebuild(image, **PLAIN), w, bias, **activation_of(op))
