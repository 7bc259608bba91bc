"""Activation functions, and softmax."""

import math
from typing import Any

import numpy as np

from tflower.ir import Array, Inferred, Semantics, Value
from tflower.kernels.checks import require
from tflower.kernels.elementwise import binary, in_double, unary

SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772
GELU_CUBIC = 0.044715


def _elu(x: Array) -> Any:
    return np.where(x > 0, x, np.expm1(x))


def _gelu(x: Array, approximate: bool) -> Any:
    if approximate:
        return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + GELU_CUBIC * x**3)))
    return 0.5 * x * in_double(math.erfc)(-x / math.sqrt(2))


def _infer_softmax(logits: Value, **_: Any) -> Inferred:
    require(logits.rank != 0, "its input must not be a scalar")
    return logits.element, logits.shape


def log_softmax(logits: Array) -> Any:
    shifted = logits - logits.max(-1, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def _softmax(logits: Array, beta: float = 1.0) -> Any:
    powers = np.exp(beta * (logits - logits.max(-1, keepdims=True, initial=-np.inf)))
    return powers / powers.sum(-1, keepdims=True)


ELU = unary(_elu)
GELU = unary(_gelu)
HARD_SWISH = unary(lambda x: x * np.clip(x + 3, 0, 6) / 6)
PRELU = binary(lambda x, alpha: np.where(x >= 0, x, alpha * x))
LEAKY_RELU = unary(lambda x, alpha: np.where(x > 0, x, alpha * x))
RELU = unary(lambda x: np.maximum(x, 0))
RELU_0_TO_1 = unary(lambda x: np.clip(x, 0, 1))
RELU6 = unary(lambda x: np.clip(x, 0, 6))
RELU_N1_TO_1 = unary(lambda x: np.clip(x, -1, 1))
SELU = unary(lambda x: SELU_SCALE * np.where(x > 0, x, SELU_ALPHA * np.expm1(x)))
SIGMOID = unary(lambda x: 1 / (1 + np.exp(-x)))
SOFTPLUS = unary(lambda x: np.logaddexp(x, 0))
SOFTSIGN = unary(lambda x: x / (1 + np.abs(x)))
TANH = unary(np.tanh)
SOFTMAX = Semantics(_infer_softmax, _softmax)
LOG_SOFTMAX = Semantics(_infer_softmax, log_softmax)
