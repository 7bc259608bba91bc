"""Fusing padding into convolutions, and giving them the bias that their kernels need."""

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.dialect import stored_as
from tflower.ir import Const, Dense, Operation, Val, Value, is_static, one_of
from tflower.ir.types import ABSENT, I32, I64
from tflower.passes.tfl.rebuilding import with_operand
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Replacement, RuleSet

repairs = RuleSet(tfl.DIALECT)
_fusing = RuleSet(tfl.DIALECT)

_CONVOLUTION = one_of(tfl.conv_2d, tfl.depthwise_conv_2d)
_PADDED = one_of(tfl.conv_2d, tfl.depthwise_conv_2d, tfl.conv_3d)


@repairs(_CONVOLUTION(), opaque=True)
def supply_zero_bias(op: Operation, x: Value, weights: Value, bias: Value) -> Replacement:
    """The schema lets the bias be absent, but the kernels do not."""
    if bias.element is not ABSENT or x.element.is_integer or not is_static(weights.shape):
        return None
    channels = weights.shape[0 if op.definition is tfl.conv_2d else 3]
    element = x.element if x.element.is_float else I64 if stored_as(x) == "i16" else I32
    return with_operand(op, 2, np.zeros(channels, element.dtype))


@_fusing(_PADDED(tfl.pad(Val.image, Const.amounts), Val.weights, Val.bias, padding="VALID"))
def fuse_padding(
    op: Operation, image: Value, amounts: Dense, weights: Value, bias: Value
) -> Replacement:
    """A border that is just what SAME would add."""
    if image.shape is None or image.rank != weights.rank or not is_static(weights.shape):
        return None
    batch, *borders, channels = map(tuple, amounts.array().reshape(-1, 2).tolist())
    if not batch == channels == (0, 0) or not LITERT.accepts(op):
        return None
    window = tfl.window_of(**op.attrs)._replace(padding="SAME")
    # At stride 1, the border is the same for every size.
    pairs = zip(image.shape[1:-1], window.strides, strict=True)
    sizes = tuple(1 if stride == 1 else size for size, stride in pairs)
    taps = weights.shape[:3] if op.definition is tfl.conv_3d else weights.shape[1:3]
    if not is_static(sizes) or window.borders(sizes, taps) != tuple(borders):
        return None
    return op.rebuild(image, weights, bias, padding="SAME")


rules = repairs + _fusing
