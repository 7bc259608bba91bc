"""Normalisation along the channels."""

from typing import Any

import numpy as np

from tflower.ir import Array, Inferred, Value
from tflower.kernels.checks import of_rank


def infer_local_response(x: Value, **_: Any) -> Inferred:
    return x.element, of_rank(x, 4, "input")


def l2_normalize(x: Array, least_norm: float) -> Any:
    norm = np.sqrt(np.square(x.astype(float)).sum(-1, keepdims=True))
    return x / np.maximum(norm, least_norm)


def local_response(x: Array, radius: int, bias: float, alpha: float, beta: float) -> Any:
    squares = np.square(x.astype(float))
    sums = squares.copy()
    for distance in range(1, min(radius, x.shape[-1] - 1) + 1):
        sums[..., distance:] += squares[..., :-distance]
        sums[..., :-distance] += squares[..., distance:]
    return x / (bias + alpha * sums) ** beta
