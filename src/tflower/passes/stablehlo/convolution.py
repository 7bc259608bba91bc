"""Rewriting convolutions."""

from tflower.dialects import stablehlo
from tflower.dialects.stablehlo.convolution import sliding_of
from tflower.ir import Operation, Val, Value, is_static
from tflower.passes.stablehlo.building import reshape, sliced
from tflower.passes.stablehlo.matmul import times_matrix
from tflower.passes.stablehlo.sizes import extents_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(stablehlo.DIALECT)


def is_plain(conv: Operation) -> bool:
    """Channels last, an HWIO kernel of static shape, and no gaps in the input."""
    dims, attrs = conv.attrs["dimension_numbers"], conv.attrs
    in_order = dims.image == dims.kernel == dims.result == tuple(range(len(dims.image)))
    is_simple = attrs["batch_group_count"] == 1 and not any(attrs["window_reversal"])
    is_known = conv.operands[0].shape is not None and is_static(conv.operands[1].shape)
    return in_order and is_simple and is_known and set(attrs["lhs_dilation"]) <= {1}


@rules(stablehlo.convolution(Val.x, Val.weights, feature_group_count=1))
def multiply_each_pixel(op: Operation, x: Value, weights: Value) -> Replacement:
    """With one tap, a convolution is a matrix product, which every back end does best."""
    sliding = sliding_of(**op.attrs)
    if not is_plain(op) or any(map(any, sliding.borders)):
        return None
    *taps, inputs, outputs = extents_of(weights)
    if set(taps) != {1}:
        return None
    if set(sliding.strides) != {1}:
        x = sliced(x, [0] * (x.rank or 0), extents_of(x), [1, *sliding.strides, 1])
    return times_matrix(x, reshape(weights, [inputs, outputs]), op)
