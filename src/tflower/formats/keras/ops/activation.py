"""Activation functions, called on tensors."""

import inspect
from typing import Any

from tflower.dialects import tf
from tflower.formats.keras.building import where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import inexact
from tflower.formats.keras.kinds import KINDS
from tflower.formats.keras.layers import activation as functions
from tflower.formats.keras.ops.declaring import op, ops
from tflower.ir import Value


def _with_options(function: Any) -> Any:
    """The function's parameters have the names and the defaults of the op's."""

    def build(call: Call, x: Value, **options: Any) -> Any:
        return function(inexact(call, x), **options)

    signature = inspect.signature(function)
    first = inspect.Parameter("call", inspect.Parameter.POSITIONAL_ONLY)
    build.__signature__ = inspect.Signature([first, *signature.parameters.values()])  # type: ignore[attr-defined]
    return build


ops(
    lambda name: lambda call, x: KINDS[f"activation.{name}"].build(call, x),
    {
        "HardSigmoid": "hard_sigmoid",
        "HardSilu": "hard_silu",
        "HardTanh": "hard_tanh",
        "LogSigmoid math.log_sigmoid": "log_sigmoid",
        "Relu nn.relu": "relu",
        "Relu6 nn.relu6": "relu6",
        "Selu nn.selu": "selu",
        "Sigmoid math.sigmoid": "sigmoid",
        "Softplus math.softplus": "softplus",
        "Softsign nn.softsign": "softsign",
        "SparsePlus": "sparse_plus",
        "SparseSigmoid": "sparse_sigmoid",
        "TanhShrink": "tanh_shrink",
    },
)
ops(
    _with_options,
    {
        "Celu": functions.celu,
        "Elu nn.elu": functions.elu,
        "Glu": functions.glu,
        "HardShrink": functions.hard_shrink,
        "ReLU": functions.relu,
        "SoftShrink": functions.soft_shrink,
        "Squareplus": functions.squareplus,
    },
)
op("Sparsemax")(lambda call, x, axis=-1: functions.sparsemax(call, inexact(call, x), axis))
op("LeakyRelu nn.leaky_relu", alpha="negative_slope")(_with_options(functions.leaky_relu))
op("nn.crelu*")(lambda _, x, axis=-1: tf.Relu(tf.ConcatV2(x, -x, axis)))


@op("Gelu nn.gelu")
def _gelu(call: Call, x: Value, approximate: bool | None = None) -> Value:
    return functions.gelu(x, call.generation == 3 if approximate is None else approximate)


@op("Silu nn.silu")
def _silu(call: Call, x: Value, beta: Any = 1) -> Value:
    return functions.silu(inexact(call, x)) if beta == 1 else x * tf.Sigmoid(x * beta)


@op("Threshold", threshold_value="threshold", value="default_value")
def _threshold(_: Call, x: Value, threshold: float, default_value: float) -> Value:
    return where(tf.Greater(x, threshold), x, default_value)


def _normalizing(function: Any) -> Any:
    """No axis is all of them in Keras 3, and the last in TensorFlow."""
    return lambda call, x, axis=-1: function(
        inexact(call, x), -1 if axis is None and call.generation == 2 else axis
    )


ops(
    _normalizing,
    {"Softmax nn.softmax*": functions.softmax, "LogSoftmax nn.log_softmax*": functions.log_softmax},
    dim="axis",
)
