"""Batch and local response normalisation."""

from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.layout import Layout, channel_axis, declare_with_layout, fastest_for_cudnn
from tflower.dialects.tf.type_checks import float_of_rank
from tflower.ir import Array, Inferred, OpDef, Semantics, Size, Value
from tflower.kernels import normalization as k
from tflower.kernels.checks import equal_shape, equal_size, same_element

_BATCH_NORM = Layout(
    fastest=lambda op, gpus: fastest_for_cudnn(op, gpus) if op.attrs["is_training"] else None,
    folds=lambda op: not op.attrs["is_training"],
    is_pointwise=True,
)
_DEFAULT_EPSILON = float(np.float32(1e-4))


def _channels(x: Value, data_format: str, role: str = "input") -> Size:
    rank = len(data_format)
    axis = channel_axis(data_format, rank)
    return float_of_rank(x, rank, role)[axis]


def _batch_norm(name: str, reserve_spaces: int) -> OpDef:
    """The reserve spaces are for the gradient op. A third holds nothing that is specified."""

    def infer(x: Value, *vectors: Value, data_format: str, is_training: bool, **_: Any) -> Any:
        roles = ("scale", "offset", "mean", "variance")
        lengths = [float_of_rank(v, 1, role)[0] for v, role in zip(vectors, roles, strict=True)]
        channels = _channels(x, data_format)
        for length in lengths[:2] if is_training else lengths:
            channels = equal_size(channels, length, "the channel counts")
        element = same_element(*vectors)
        statistics: list[Inferred] = [(element, (channels,))] * 2
        return [(x.element, x.shape), *statistics, *[(element, None)] * reserve_spaces]

    def kernel(x: Array, *vectors: Any, **attrs: Any) -> list[Any]:
        return [*_normalize(x, *vectors, **attrs), *[np.zeros(0)] * (reserve_spaces - 2)]

    reserved = " ".join(f"reserve_space_{i + 1}" for i in range(reserve_spaces))
    return declare_with_layout(
        name,
        "x scale offset mean variance",
        Semantics(infer, kernel),
        _BATCH_NORM,
        f"y batch_mean batch_variance {reserved}",
        epsilon=_DEFAULT_EPSILON,
        exponential_avg_factor=1.0,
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
    return [np.moveaxis(y, -1, axis), *reported, mean, variance]


def _infer_gradient(gradient: Value, x: Value, scale: Value, *_: Value, **attrs: Any) -> Any:
    layout = attrs["data_format"]
    _channels(gradient, layout, "gradient")
    (length,) = float_of_rank(scale, 1, "scale")
    channels = equal_size(_channels(x, layout), length, "the channel counts")
    of_x = same_element(x, gradient), equal_shape([x.shape, gradient.shape])
    return [of_x, *[(scale.element, (channels,))] * 2, *[(scale.element, None)] * 2]


def _gradient(
    gradient: Array, x: Array, scale: Array, mean: Array, variance: Array, _: Array, **attrs: Any
) -> list[Any]:
    """As on a CPU, where the first two reserve spaces are the mean and the variance."""
    axis = channel_axis(attrs["data_format"], x.ndim)
    slopes, rows = (np.moveaxis(a.astype(float), axis, -1) for a in (gradient, x))
    others = tuple(range(x.ndim - 1))
    factor = 1 / np.sqrt(variance + attrs["epsilon"])
    normal = (rows - mean) * factor
    of_scale, of_offset = (slopes * normal).sum(others), slopes.sum(others)
    if attrs["is_training"]:
        slopes = slopes - slopes.mean(others) - normal * (slopes * normal).mean(others)
    of_x = np.moveaxis(slopes * scale * factor, -1, axis)
    return [of_x, of_scale, of_offset, np.zeros(0), np.zeros(0)]


FusedBatchNorm = _batch_norm("FusedBatchNorm", reserve_spaces=2)
FusedBatchNormV2 = _batch_norm("FusedBatchNormV2", reserve_spaces=2)
FusedBatchNormV3 = _batch_norm("FusedBatchNormV3", reserve_spaces=3)
FusedBatchNormGradV3 = declare_with_layout(
    "FusedBatchNormGradV3",
    "gradient x scale mean variance reserved",
    Semantics(_infer_gradient, _gradient),
    Layout(images="gradient x", fastest=fastest_for_cudnn),
    "x_backprop scale_backprop offset_backprop reserve_space_4 reserve_space_5",
    epsilon=_DEFAULT_EPSILON,
    is_training=True,
)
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
