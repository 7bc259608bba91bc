"""Lowering normalisation."""

from tflower.dialects import stablehlo, tf
from tflower.dialects.stablehlo.windows import padding_of
from tflower.dialects.tf.layout import channel_axis
from tflower.ir import Operation, Value
from tflower.passes.stablehlo.building import reduced
from tflower.passes.stablehlo.sizes import as_scalar, converted, extents_of, most, total
from tflower.passes.tf_to_stablehlo.elementwise import widened
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


@legalize(tf.FusedBatchNorm, tf.FusedBatchNormV2, tf.FusedBatchNormV3)
def lower_batch_norm(
    op: Operation, x: Value, scale: Value, epsilon: float, data_format: str, is_training: bool
) -> Replacement:
    if any(reserved.users for reserved in op.results[5:]):
        raise Unsupported("its last reserve space is used, and holds nothing that is specified")
    sizes = extents_of(x)
    axis = channel_axis(data_format, len(sizes))
    attrs = {"epsilon": epsilon, "feature_index": axis}
    operands = [converted(x, scale.element), *op.operands[1:]]
    reported = used = operands[3:]
    if is_training:
        y, *used = stablehlo.batch_norm_training.build(operands[:3], attrs).results
        count = total(sizes[:axis] + sizes[axis + 1 :])
        samples, freedoms = (as_scalar(n, scale.element) for n in (count, most(count - 1, 1)))
        reported = _running(op, reported, [used[0], used[1] * (samples / freedoms)])
    else:
        y = stablehlo.batch_norm_inference(*operands, **attrs)
    values = [converted(y, x.element), *reported, *used, None]
    return [value if old.users else None for old, value in zip(op.results, values, strict=False)]


def _running(op: Operation, old: list[Value], new: list[Value]) -> list[Value]:
    rate = op.attrs["exponential_avg_factor"]
    return new if rate == 1 else [a * (1 - rate) + b * rate for a, b in zip(old, new, strict=True)]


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
