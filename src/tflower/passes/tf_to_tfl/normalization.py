"""Lowering normalisation."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.layout import channel_axis
from tflower.ir import Operation, Value
from tflower.passes.tf.sizes import ranked_shape
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.passes.tf_to_tfl.elementwise import along_channels
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


@prepare(tf.FusedBatchNorm, tf.FusedBatchNormV2, tf.FusedBatchNormV3)
def expand_batch_norm(
    op: Operation,
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value,
    variance: Value,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> Replacement:
    """Training mode takes the statistics from `x`; Keras 2 writes layer norm that way."""
    if any(statistic.users for statistic in op.results[1:]):
        raise Unsupported("its batch statistics are used")

    def spread(vector: Value) -> Value:
        return along_channels(vector, x, data_format)

    wide = tf.Cast(x, DstT=scale.element)
    if is_training:
        rank = len(ranked_shape(x))
        axes = [axis for axis in range(rank) if axis != channel_axis(data_format, rank)]
        centred = wide - tf.Mean(wide, axes, keep_dims=True)
        spreads = tf.Mean(tf.Square(centred), axes, keep_dims=True)
        y = centred * tf.Rsqrt(spreads + epsilon) * spread(scale) + spread(offset)
    else:
        factor = scale * tf.Rsqrt(variance + epsilon)
        y = wide * spread(factor) + spread(offset - mean * factor)
    return [tf.Cast(y, DstT=x.element), *[None] * (len(op.results) - 1)]


lower_directly(
    legalize, {tf.LRN: tfl.local_response_normalization}, renamed={"depth_radius": "radius"}
)
