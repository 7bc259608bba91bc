"""The layers that `keras.applications` defines for its own models."""

from collections.abc import Sequence

from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.core import refuse_training
from tflower.ir import Value


@layer("LayerScale", weights="gamma", requires="init_values")
def _layer_scale(call: Call, x: Value, *, projection_dim: int) -> Value:
    return x * call.weight("gamma", projection_dim)


@layer("StochasticDepth")
def _stochastic_depth(call: Call, x: Value, *, drop_path_rate: float) -> Value:
    if drop_path_rate:
        refuse_training(call)
    return x


@layer("CustomScaleLayer Custom>CustomScaleLayer")
def _scaled_sum(_: Call, inputs: Sequence[Value], *, scale: float) -> Value:
    shortcut, residual = inputs
    return shortcut + residual * scale
