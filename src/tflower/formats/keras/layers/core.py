"""Dense layers, embeddings, masking, and the layers that matter only in training."""

from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import ranked_shape
from tflower.errors import Unsupported
from tflower.formats.keras.building import as_indices, matmul, where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import limits_of, rounded
from tflower.formats.keras.kinds import BOTH, layer
from tflower.formats.keras.layers.activation import Activation
from tflower.ir import Value
from tflower.ir.types import F32, HALVES


@layer("Dense", weights="kernel bias:use_bias", masking=BOTH)
def _dense(
    call: Call, inputs: Value, *, units: int, activation: Activation, use_bias: bool
) -> Value:
    y = matmul(call.floats(inputs), call.weight("kernel", ranked_shape(inputs)[-1], units))
    return activation(y + call.weight("bias", units) if use_bias else y)


@layer("TernaryDense", weights="kernel bias:use_bias", masking=BOTH)
def _ternary_dense(
    call: Call,
    inputs: Value,
    *,
    units: int,
    activation: Activation,
    use_bias: bool,
    threshold: float | None,
) -> Value:
    kernel = call.weight("kernel", ranked_shape(inputs)[-1], units)
    scale = tf.Mean(tf.Abs(kernel), [0, 1])
    is_kept = tf.Greater(tf.Abs(kernel), scale * 0.5 if threshold is None else threshold)
    y = matmul(call.floats(inputs), where(is_kept, tf.Sign(kernel), 0))
    y = y * scale if threshold is None else y
    return activation(y + call.weight("bias", units) if use_bias else y)


@layer("EinsumDense", weights="kernel bias:bias_axes", ignores="output_shape")
def _einsum_dense(
    call: Call, inputs: Value, *, equation: str, activation: Activation, bias_axes: str | None
) -> Value:
    y = tf.Einsum(call.floats(inputs), call.weight("kernel"), equation=equation)
    return activation(y + call.weight("bias") if bias_axes else y)


@layer("Embedding", weights="embeddings", autocast=False, ignores="input_length use_one_hot_matmul")
def _embedding(
    call: Call, inputs: Value, *, input_dim: int, output_dim: int, mask_zero: bool
) -> Value:
    ids = rounded(inputs, call.element_of(inputs))
    y = tf.GatherV2(call.weight("embeddings", input_dim, output_dim), as_indices(ids), 0)
    y = call.with_element(y, call.policy if call.policy in HALVES else call.element)
    return call.with_mask(y, tf.NotEqual(ids, 0) if mask_zero else None)


@layer(
    "ReversibleEmbedding",
    weights=lambda config: "embeddings" + " reverse_embeddings" * (not config["tie_weights"]),
    autocast=False,
    ignores="reverse_dtype",
)
def _reversible_embedding(
    call: Call,
    inputs: Value,
    reverse: bool = False,
    *,
    input_dim: int,
    output_dim: int,
    mask_zero: bool,
    tie_weights: bool,
    logit_soft_cap: float | None = None,
) -> Value:
    if not reverse:
        return _embedding(
            call, inputs, input_dim=input_dim, output_dim=output_dim, mask_zero=mask_zero
        )
    kernel = call.weight("embeddings" if tie_weights else "reverse_embeddings")
    logits = matmul(call.floats(inputs), kernel, transpose_y=tie_weights)
    return logits if logit_soft_cap is None else tf.Tanh(logits / logit_soft_cap) * logit_soft_cap


def _differs(call: Call, x: Value, number: float) -> Value:
    if not x.element.is_float:
        low, high = limits_of(x.element)
        fits = low <= number <= high and number == int(number)
        return tf.NotEqual(x if fits else cast_to(x, F32), number)
    if call.policy not in HALVES or (near := float(call.policy.dtype.type(number))) == number:
        return tf.NotEqual(x, number)
    if call.generation == 3 and isinstance(number, float):
        raise Unsupported(f"Keras 3 may never find its mask_value, which {call.policy} cannot hold")
    return tf.NotEqual(rounded(x, call.policy), near)


@layer("Masking")
def _masking(call: Call, inputs: Value, *, mask_value: float) -> Value:
    mask = tf.Any(_differs(call, inputs, mask_value), -1)
    return call.with_mask(where(tf.ExpandDims(mask, -1), inputs, 0) if mask_value else inputs, mask)


@layer("ActivityRegularization", masking=BOTH, ignores="l1 l2")
@layer("Identity", masking=[3])
def _identity(_: Call, inputs: Any) -> Any:
    return inputs


@layer(
    "Dropout SpatialDropout1D SpatialDropout2D SpatialDropout3D AlphaDropout GaussianDropout "
    "GaussianNoise",
    masking=BOTH,
    ignores="noise_shape data_format",
)
def _noise(call: Call, inputs: Value, *, rate: float = 0.0, stddev: float = 0.0) -> Value:
    if rate or stddev:
        refuse_training(call)
    return inputs


def refuse_training(call: Call) -> None:
    if call.training:
        raise Unsupported("it is called with training=True, which is not inference")
