"""Lowering normalisation."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.layout import channel_axis
from tflower.ir import ElementType, Operation, Value, one_of
from tflower.passes.tf.sizes import ranked_shape
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


_BATCH_NORM = (tf.FusedBatchNorm, tf.FusedBatchNormV2, tf.FusedBatchNormV3)


def _require_only_y(op: Operation) -> None:
    if any(statistic.users for statistic in op.results[1:]):
        raise Unsupported("its batch statistics are used")


def _per_channel(vector: Value, data_format: str) -> Value:
    """The format tells the rank, even of an unranked input."""
    rank = len(data_format)
    ones = [1] * (rank - 1 - channel_axis(data_format, rank))
    return tf.Reshape(vector, [-1, *ones]) if ones else vector


def _as(x: Value, element: ElementType) -> Value:
    return x if x.element is element else tf.Cast(x, DstT=element)


@prepare(*_BATCH_NORM)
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
    if is_training:
        return None
    _require_only_y(op)
    factor = scale * tf.Rsqrt(tf.Add(variance, epsilon))
    scaled = _as(x, scale.element) * _per_channel(factor, data_format)
    y = tf.Add(scaled, _per_channel(offset - mean * factor, data_format))
    return [_as(y, x.element), *[None] * len(op.results[1:])]


@legalize(one_of(*_BATCH_NORM)(is_training=True))
def normalize_by_batch_statistics(
    op: Operation, x: Value, scale: Value, offset: Value, epsilon: float, data_format: str
) -> Replacement:
    """Keras 2 writes layer norm this way."""
    _require_only_y(op)
    rank = len(ranked_shape(x))
    axes = [axis for axis in range(rank) if axis != channel_axis(data_format, rank)]
    wide = _as(x, scale.element)
    centred = wide - tf.Mean(wide, axes, keep_dims=True)
    normal = centred * tf.Rsqrt(tf.Mean(tf.Square(centred), axes, keep_dims=True) + epsilon)
    y = normal * _per_channel(scale, data_format) + _per_channel(offset, data_format)
    return [_as(y, x.element), *[None] * len(op.results[1:])]


lower_directly(
    legalize, {tf.LRN: tfl.local_response_normalization}, renamed={"depth_radius": "radius"}
)
