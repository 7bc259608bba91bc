"""Lowering convolutions, in whichever data format they have."""

from typing import Any

from tflower.dialects import stablehlo, tf
from tflower.dialects.stablehlo.windows import padding_of
from tflower.dialects.tf.layout import TO_NHWC
from tflower.ir import Operation, Value
from tflower.passes.stablehlo.building import reshape
from tflower.passes.stablehlo.sizes import entries_of, extents_of, most
from tflower.passes.tf.windows import transposed_groups
from tflower.passes.tf_to_stablehlo.windows import Sliding, static_borders
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


def _convolve(
    x: Value,
    weights: Value,
    sliding: Sliding,
    borders: list[tuple[int, int]],
    is_transposed: bool = False,
    groups: int = 1,
    **attrs: Any,
) -> Value:
    order = TO_NHWC[sliding.data_format]
    *taps, inputs, outputs = range(len(order))
    kernel_order = (*taps, outputs, inputs) if is_transposed else (*taps, inputs, outputs)
    return stablehlo.convolution(
        x,
        weights,
        dimension_numbers=stablehlo.ConvDimensions(order, kernel_order, order),
        padding=padding_of(borders),
        rhs_dilation=sliding.window.dilations,
        feature_group_count=groups,
        batch_group_count=1,
        element=x.element,
        **attrs,
    )


@legalize(tf.Conv2D, tf.Conv3D, tf.DepthwiseConv2dNative)
def lower_conv(op: Operation, x: Value, weights: Value) -> Replacement:
    sliding = Sliding.of(op)
    *taps, inputs, outputs = extents_of(weights)
    channels = extents_of(x)[TO_NHWC[sliding.data_format][-1]]
    if op.definition is tf.DepthwiseConv2dNative:
        groups = channels if isinstance(channels, int) else inputs
        weights = reshape(weights, [*taps, 1, inputs * outputs])
    else:  # Without static channels, XLA will see that there is only one group.
        groups = channels // inputs if isinstance(channels, int) and isinstance(inputs, int) else 1
    if not isinstance(groups, int):
        raise Unsupported("its number of channels is not static")
    x, borders = sliding.with_static_borders(x, taps)
    strides = sliding.window.strides
    return _convolve(x, weights, sliding, borders, groups=groups, window_strides=strides)


@legalize(tf.Conv2DBackpropInput, tf.Conv3DBackpropInputV2)
def lower_transposed_conv(op: Operation, sizes: Value, weights: Value, x: Value) -> Replacement:
    """A convolution with the filter turned round, of the input with gaps where the stride skips."""
    if transposed_groups(op) > 1:
        return None
    sliding = Sliding.of(op)
    strides, dilations, _ = sliding.window
    wanted, taps = sliding.spatial(entries_of(sizes)), extents_of(weights)[:-2]
    given, forwards = sliding.spatial(extents_of(x)), sliding.borders(wanted, taps)
    spans = [most((size - 1) * stride + 1, 0) for size, stride in zip(given, strides, strict=True)]
    borders = [
        ((taps[i] - 1) * dilations[i] - before, wanted[i] + before - spans[i])
        for i, (before, _) in enumerate(forwards)
    ]
    turned = stablehlo.reverse(weights, dimensions=tuple(range(len(taps))))
    if known := static_borders(borders):
        return _convolve(x, turned, sliding, known, is_transposed=True, lhs_dilation=strides)
    spread = sliding.padded(x, borders, gaps=[stride - 1 for stride in strides])
    return _convolve(spread, turned, sliding, [(0, 0)] * len(taps), is_transposed=True)
