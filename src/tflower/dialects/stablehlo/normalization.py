"""Batch normalisation. Only export checks that it is of floats: passes leave other types alone."""

import math
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.dialect import check_axes, declare
from tflower.ir import UNKNOWN, Array, Inferred, Semantics, Size, Value
from tflower.kernels.checks import equal_size, of_rank, same_element


def _infer(x: Value, *vectors: Value, feature_index: int, **_: float) -> list[Inferred]:
    element = same_element(x, *vectors)
    features: Size = UNKNOWN
    if x.shape is not None:
        check_axes([feature_index], len(x.shape), "feature_index")
        features = x.shape[feature_index]
    for vector in vectors:
        (length,) = of_rank(vector, 1, "scale, offset or statistic")
        features = equal_size(features, length, "the numbers of features")
    return [(element, x.shape), (element, (features,)), (element, (features,))]


def _inference(x: Array, *vectors: Array, epsilon: float, feature_index: int) -> Any:
    rows = np.moveaxis(x.astype(float), feature_index, -1)
    scale, offset, mean, variance = (v.astype(float).reshape(rows.shape[-1]) for v in vectors)
    return np.moveaxis(
        (rows - mean) / np.sqrt(variance + epsilon) * scale + offset, -1, feature_index
    )


def _training(x: Array, scale: Array, offset: Array, **attrs: Any) -> list[Any]:
    others = tuple(axis for axis in range(x.ndim) if axis != attrs["feature_index"])
    count = math.prod(x.shape[axis] for axis in others)  # numpy's own mean warns of an empty batch.
    mean = x.astype(float).sum(others, keepdims=True) / count
    statistics = [mean.ravel(), np.square(x.astype(float) - mean).sum(others) / count]
    return [_inference(x, scale, offset, *statistics, **attrs), *statistics]


batch_norm_inference = declare(
    "batch_norm_inference",
    "x scale offset mean variance",
    Semantics(lambda *operands, **attrs: _infer(*operands, **attrs)[0], _inference),
    epsilon=float,
    feature_index=int,
)
batch_norm_training = declare(
    "batch_norm_training",
    "x scale offset",
    Semantics(_infer, _training),
    epsilon=float,
    feature_index=int,
)
