"""Lowering normalisation."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.layout import axes_beside_channels, channel_axis
from tflower.ir import Operation, Value, one_of
from tflower.passes.tf.normalization import batch_norm_results
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


_BATCH_NORM = (tf.FusedBatchNorm, tf.FusedBatchNormV2, tf.FusedBatchNormV3)


def _per_channel(vector: Value, data_format: str) -> Value:
    """The format tells the rank, even of an unranked input."""
    rank = len(data_format)
    ones = [1] * (rank - 1 - channel_axis(data_format, rank))
    return tf.Reshape(vector, [-1, *ones]) if ones else vector


@prepare(*_BATCH_NORM)
def expand_batch_norm(op: Operation, is_training: bool) -> Replacement:
    is_plain = not (is_training or any(statistic.users for statistic in op.results[1:]))
    return normalize_by_given_statistics(op) if is_plain else None


@legalize(one_of(*_BATCH_NORM)(is_training=False))
def normalize_by_given_statistics(op: Operation) -> Replacement:
    x, scale, offset, mean, variance = op.operands
    epsilon, data_format = op.attrs["epsilon"], op.attrs["data_format"]
    factor = scale * tf.Rsqrt(tf.Add(variance, epsilon))
    scaled = cast_to(x, scale.element) * _per_channel(factor, data_format)
    y = tf.Add(scaled, _per_channel(offset - mean * factor, data_format))
    return batch_norm_results(op, cast_to(y, x.element), [mean, variance])


@legalize(one_of(*_BATCH_NORM)(is_training=True))
def normalize_by_batch_statistics(
    op: Operation, x: Value, scale: Value, offset: Value, epsilon: float, data_format: str
) -> Replacement:
    """Keras 2 writes layer norm this way."""
    axes = list(axes_beside_channels(data_format, len(data_format)))
    wide = cast_to(x, scale.element)
    mean = tf.Mean(wide, axes, keep_dims=True)
    centred = wide - mean
    variance = tf.Mean(tf.Square(centred), axes, keep_dims=True)
    normal = centred * tf.Rsqrt(variance + epsilon)
    y = normal * _per_channel(scale, data_format) + _per_channel(offset, data_format)
    return batch_norm_results(
        op, cast_to(y, x.element), [tf.Reshape(v, [-1]) for v in (mean, variance)]
    )


lower_directly(
    legalize, {tf.LRN: tfl.local_response_normalization}, renamed={"depth_radius": "radius"}
)
