"""Lowering normalisation."""

from tflower.dialects import stablehlo, tf
from tflower.dialects.stablehlo.windows import padding_of
from tflower.dialects.tf.layout import channel_axis
from tflower.ir import Operation, Value
from tflower.passes.stablehlo.building import reduced
from tflower.passes.stablehlo.sizes import converted, extents_of
from tflower.passes.tf.normalization import batch_norm_results
from tflower.passes.tf_to_stablehlo.elementwise import widened
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.FusedBatchNorm, tf.FusedBatchNormV2, tf.FusedBatchNormV3)
def lower_batch_norm(
    op: Operation, x: Value, scale: Value, epsilon: float, data_format: str, is_training: bool
) -> Replacement:
    attrs = {"epsilon": epsilon, "feature_index": channel_axis(data_format, len(extents_of(x)))}
    operands = [converted(x, scale.element), *op.operands[1:]]
    if is_training:
        y, *used = stablehlo.batch_norm_training.build(operands[:3], attrs).results
    else:
        y, used = stablehlo.batch_norm_inference(*operands, **attrs), operands[3:]
    return batch_norm_results(op, converted(y, x.element), used)


@legalize(tf.LRN)
def lower_local_response(
    x: Value, depth_radius: int, bias: float, alpha: float, beta: float
) -> Replacement:
    wide, channels = widened(x), extents_of(x)[-1]
    radius = min(depth_radius, channels) if isinstance(channels, int) else depth_radius
    sums = reduced(
        stablehlo.reduce_window,
        stablehlo.add,
        wide * wide,
        0,
        window_dimensions=(1, 1, 1, 2 * radius + 1),
        padding=padding_of([(0, 0)] * 3 + [(radius, radius)]),
    )
    return tf.Cast(wide / tf.Pow(sums * alpha + bias, beta), DstT=x.element)
