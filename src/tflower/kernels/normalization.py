"""Normalisation along the channels."""

from typing import Any

import numpy as np

from tflower.ir import Array, Inferred, Value
from tflower.kernels.checks import of_rank, require

_MOST_CHANNELS = 1 << 13


def infer_local_response(x: Value, **_: Any) -> Inferred:
    return x.element, of_rank(x, 4, "input")


def l2_normalize(x: Array, least_norm: float) -> Any:
    norm = np.sqrt(np.square(x.astype(float)).sum(-1, keepdims=True))
    return x / np.maximum(norm, least_norm)


def local_response(x: Array, radius: int, bias: float, alpha: float, beta: float) -> Any:
    require(x.shape[-1] <= _MOST_CHANNELS, f"cannot be evaluated on over {_MOST_CHANNELS} channels")
    channels = np.arange(x.shape[-1])
    neighbours = np.abs(channels[:, None] - channels) <= radius
    return x / (bias + alpha * (np.square(x.astype(float)) @ neighbours)) ** beta
