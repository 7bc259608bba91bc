"""The gradients of elementwise functions, from their result or their input, and of a bias."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.tf.layout import axes_beside_channels, channel_axis
from tflower.dialects.tf.type_checks import declare_inexact, declare_numeric, declare_real
from tflower.ir import UNKNOWN, Array, Inferred, Semantics, Value
from tflower.kernels.activation import SELU_ALPHA, SELU_SCALE
from tflower.kernels.elementwise import binary


def _unless_zero(slope: Callable[[Array], Any]) -> Semantics:
    """A gradient of 0 stays 0 where the slope is infinite."""
    return binary(lambda y, dy: np.where(dy == 0, 0, dy * np.conj(slope(y))))


def _selu_grad(dy: Array, y: Array) -> Any:
    return dy * np.where(y < 0, y + SELU_SCALE * SELU_ALPHA, SELU_SCALE)


def _infer_bias_grad(dy: Value, data_format: str) -> Inferred:
    if dy.shape is None:
        return dy.element, (UNKNOWN,)
    return dy.element, (dy.shape[channel_axis(data_format, len(dy.shape))],)


def _bias_grad(dy: Array, data_format: str) -> Any:
    return dy.sum(axes_beside_channels(data_format, dy.ndim))


BiasAddGrad = declare_numeric(
    "BiasAddGrad", "dy", Semantics(_infer_bias_grad, _bias_grad), data_format="NHWC"
)
SigmoidGrad = declare_inexact("SigmoidGrad", "y dy", binary(lambda y, dy: dy * y * (1 - y)))
TanhGrad = declare_inexact("TanhGrad", "y dy", binary(lambda y, dy: dy * (1 - y * y)))
SqrtGrad = declare_inexact("SqrtGrad", "y dy", _unless_zero(lambda y: 0.5 / y))
RsqrtGrad = declare_inexact("RsqrtGrad", "y dy", _unless_zero(lambda y: -0.5 * y * y * y))
ReciprocalGrad = declare_inexact("ReciprocalGrad", "y dy", _unless_zero(lambda y: -y * y))
InvGrad = declare_inexact("InvGrad", "y dy", _unless_zero(lambda y: -y * y))

ReluGrad = declare_numeric("ReluGrad", "dy x", binary(lambda dy, x: dy * (x > 0)))
Relu6Grad = declare_numeric("Relu6Grad", "dy x", binary(lambda dy, x: dy * ((x > 0) & (x < 6))))
LeakyReluGrad = declare_real(
    "LeakyReluGrad", "dy x", binary(lambda dy, x, alpha: np.where(x > 0, dy, dy * alpha)), alpha=0.2
)
EluGrad = declare_real("EluGrad", "dy y", binary(lambda dy, y: np.where(y < 0, (y + 1) * dy, dy)))
SeluGrad = declare_real("SeluGrad", "dy y", binary(_selu_grad))
SoftplusGrad = declare_real("SoftplusGrad", "dy x", binary(lambda dy, x: dy / (np.exp(-x) + 1)))
SoftsignGrad = declare_real("SoftsignGrad", "dy x", binary(lambda dy, x: dy / (np.abs(x) + 1) ** 2))
