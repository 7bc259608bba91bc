"""Normalisation over a batch, a layer, groups of channels, or a vector."""

from collections.abc import Sequence
from typing import TypeAlias

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import axes_of, fixed_size, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import only_floats
from tflower.formats.keras.kinds import BOTH, Config, layer
from tflower.formats.keras.nests import as_list
from tflower.ir import Value

Axes: TypeAlias = int | Sequence[int]

_AFFINE = "gamma:scale beta:center"


def along(x: Value, axes: Axes, parameter: Value) -> Value:
    """`parameter` has the sizes of these axes of `x`, and is shaped to broadcast against it."""
    kept = axes_of(x, axes)
    shape = [fixed_size(x, axis) if axis in kept else 1 for axis in range(min(kept), rank_of(x))]
    return parameter if parameter.shape == tuple(shape) else tf.Reshape(parameter, shape)


def moments(x: Value, axes: Sequence[int]) -> tuple[Value, Value]:
    mean = tf.Mean(x, axes, keep_dims=True)
    return mean, tf.Mean(tf.SquaredDifference(x, mean), axes, keep_dims=True)


def standardize(x: Value, axes: Sequence[int], epsilon: float) -> Value:
    mean, variance = moments(x, axes)
    return (x - mean) * tf.Rsqrt(variance + epsilon)


def normalize_layer(x: Value, axes: Sequence[int], epsilon: float, rms_scaling: bool) -> Value:
    """In spite of its name, `rms_scaling` divides by the standard deviation."""
    if rms_scaling:
        return x * tf.Rsqrt(moments(x, axes)[1] + epsilon)
    return standardize(x, axes, epsilon)


def divide_by_rms(x: Value, axes: Sequence[int], epsilon: float) -> Value:
    return x * tf.Rsqrt(tf.Mean(tf.Square(x), axes, keep_dims=True) + epsilon)


def to_unit_length(x: Value, axes: Sequence[int], least_square: float) -> Value:
    return x * tf.Rsqrt(tf.Maximum(tf.Sum(tf.Square(x), axes, keep_dims=True), least_square))


def _affine(call: Call, x: Value, axes: Axes) -> Value:
    for name, combine in (("gamma", tf.Mul), ("beta", tf.AddV2)):
        if name in call.layer.weights:
            x = combine(x, along(x, axes, call.weight(name)))
    return x


def _uses_batch_statistics(call: Call) -> bool:
    """Freezing has kept a layer on its moving statistics only since TensorFlow 2."""
    if not call.training or call.layer.config.get("trainable", True) or call.function.is_standalone:
        return call.training
    if call.version < (2, 3):
        raise Unsupported("releases with its version differ on a frozen layer with training=True")
    return False


def _batch_weights(config: Config) -> str:
    renorm = "moving_stddev renorm_mean renorm_stddev" if config.get("renorm") else ""
    return f"{_AFFINE} | moving_mean moving_variance {renorm}"


@layer(
    "BatchNormalization BatchNormalizationV1 BatchNormalizationV2 SyncBatchNormalization",
    weights=_batch_weights,
    masking=BOTH,
    ignores="center scale synchronized fused renorm_clipping renorm_momentum",
)
def _batch_normalization(
    call: Call,
    inputs: Value,
    mask: Value | None = None,
    *,
    axis: Axes,
    epsilon: float,
    renorm: bool = False,
    virtual_batch_size: int | None = None,
) -> Value:
    if virtual_batch_size:  # The saved axes count that of the virtual batches.
        axis = [each - 1 for each in as_list(axis)]
    x, axes = call.floats(inputs), axes_of(inputs, axis)
    if _uses_batch_statistics(call):
        if renorm or mask or virtual_batch_size:
            raise Unsupported(
                "with training=True, it cannot have renorm, a mask or virtual batches"
            )
        others = [other for other in range(rank_of(x)) if other not in axes]
        return _affine(call, standardize(x, others, epsilon), axes)
    weights = {name: along(x, axes, call.weight(name)) for name in call.layer.weights}
    scale = tf.Rsqrt(weights["moving_variance"] + epsilon)
    scale = scale * weights["gamma"] if "gamma" in weights else scale
    shift = weights["moving_mean"] * scale
    return x * scale + (weights["beta"] - shift if "beta" in weights else -shift)


@layer(
    "LayerNormalization",
    weights=lambda config: "gamma" if config.get("rms_scaling") else _AFFINE,
    masking=BOTH,
    ignores="center scale",
)
def _layer_normalization(
    call: Call, inputs: Value, *, axis: Axes, epsilon: float, rms_scaling: bool = False
) -> Value:
    x, axes = call.floats(only_floats(call, inputs)), axes_of(inputs, axis)
    return _affine(call, normalize_layer(x, axes, epsilon, rms_scaling), axes)


@layer("RMSNormalization", weights="scale", since=(3,))
def _rms_normalization(call: Call, x: Value, *, axis: Axes, epsilon: float) -> Value:
    x = call.floats(only_floats(call, x))
    return divide_by_rms(x, axes_of(x, axis), epsilon) * call.weight("scale")


@layer("GroupNormalization", weights=_AFFINE, masking=BOTH, ignores="center scale")
def _group_normalization(
    call: Call, inputs: Value, mask: Value | None = None, *, groups: int, axis: int, epsilon: float
) -> Value:
    if mask and call.generation == 2:
        raise Unsupported("a mask is not supported here")
    if axis != -1 and axis < 1:
        raise Unsupported(f"Keras does not group axis {axis} by channels")
    (axis,), sizes = axes_of(inputs, axis), sizes_of(inputs)
    channels = fixed_size(inputs, axis)
    groups = channels if groups == -1 else groups
    before, within = multiply(sizes[1:axis]), multiply([channels // groups, *sizes[axis + 1 :]])
    grouped = reshape_to(call.floats(only_floats(call, inputs)), [sizes[0], before, groups, within])
    return _affine(call, reshape_to(standardize(grouped, [1, 3], epsilon), sizes), axis)


@layer("UnitNormalization", masking=BOTH)
def _unit_normalization(call: Call, inputs: Value, *, axis: Axes) -> Value:
    least_square = 1e-24 if call.version >= (3, 6) else 1e-12
    return to_unit_length(call.floats(inputs), axes_of(inputs, axis), least_square)
