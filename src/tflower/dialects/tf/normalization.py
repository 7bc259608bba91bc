"""Batch and local response normalisation."""

from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.layout import channel_axis
from tflower.ir import Array, Inferred, OpDef, Semantics, Value
from tflower.kernels import normalization as k
from tflower.kernels.checks import equal_size, of_rank, same_element


def _batch_norm(name: str, reserve_spaces: int) -> OpDef:
    """The reserve spaces are for the gradient op, and hold nothing that is specified."""

    def infer(x: Value, *vectors: Value, data_format: str, is_training: bool, **_: Any) -> Any:
        (channels,) = of_rank(vectors[0], 1, "scale")
        if x.shape is not None:
            given = x.shape[channel_axis(data_format, len(x.shape))]
            for vector in vectors[:2] if is_training else vectors:
                equal_size(given, of_rank(vector, 1, "statistics")[0], "the channel counts")
        element = same_element(*vectors)
        statistics: list[Inferred] = [(element, (channels,))] * 2
        return [(x.element, x.shape), *statistics, *[(element, None)] * reserve_spaces]

    def kernel(x: Array, *vectors: Any, **attrs: Any) -> list[Any]:
        return [*_normalize(x, *vectors, **attrs), *[np.zeros(0)] * reserve_spaces]

    reserved = " ".join(f"reserve_space_{i + 1}" for i in range(reserve_spaces))
    return declare(
        name,
        "x scale offset mean variance",
        Semantics(infer, kernel),
        f"y batch_mean batch_variance {reserved}",
        epsilon=float(np.float32(1e-4)),
        exponential_avg_factor=1.0,
        data_format="NHWC",
        is_training=True,
    )


def _normalize(
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array,
    variance: Array,
    epsilon: float,
    exponential_avg_factor: float,
    data_format: str,
    is_training: bool,
) -> list[Any]:
    axis = channel_axis(data_format, x.ndim)
    rows = np.moveaxis(x.astype(float), axis, -1)
    reported = [mean, variance]
    if is_training:
        samples = rows.reshape(-1, rows.shape[-1])
        mean, variance = samples.mean(0), samples.var(0)
        batch = [mean, variance * len(samples) / max(len(samples) - 1, 1)]
        rate = exponential_avg_factor
        blended = (old + rate * (new - old) for old, new in zip(reported, batch, strict=True))
        reported = batch if rate == 1 else list(blended)
    y = (rows - mean) / np.sqrt(variance + epsilon) * scale + offset
    return [np.moveaxis(y, -1, axis), *reported]


FusedBatchNorm = _batch_norm("FusedBatchNorm", reserve_spaces=2)
FusedBatchNormV2 = _batch_norm("FusedBatchNormV2", reserve_spaces=2)
FusedBatchNormV3 = _batch_norm("FusedBatchNormV3", reserve_spaces=3)
LRN = declare(
    "LRN",
    "x",
    Semantics(
        k.infer_local_response,
        lambda x, depth_radius, **attrs: k.local_response(x, depth_radius, **attrs),
    ),
    depth_radius=5,
    bias=1.0,
    alpha=1.0,
    beta=0.5,
)
