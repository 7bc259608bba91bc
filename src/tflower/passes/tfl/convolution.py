"""Fusing padding into convolutions."""

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value, is_static, one_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_CONVOLUTION = one_of(tfl.conv_2d, tfl.depthwise_conv_2d)


@rules(_CONVOLUTION(tfl.pad(Val.image, Const.amounts), Val.weights, Val.bias, padding="VALID"))
def fuse_padding(
    op: Operation, image: Value, amounts: Dense, weights: Value, bias: Value
) -> Replacement:
    """A border that is just what SAME would add."""
    batch, *borders, channels = map(tuple, amounts.array().reshape(-1, 2).tolist())
    if image.shape is None or not is_static(weights.shape) or not batch == channels == (0, 0):
        return None
    window = tfl.window_of(**op.attrs)._replace(padding="SAME")
    # At stride 1, the border is the same for every size.
    pairs = zip(image.shape[1:3], window.strides, strict=True)
    sizes = tuple(1 if stride == 1 else size for size, stride in pairs)
    if not is_static(sizes) or window.borders(sizes, weights.shape[1:3]) != tuple(borders):
        return None
    return op.rebuild(image, weights, bias, padding="SAME")
