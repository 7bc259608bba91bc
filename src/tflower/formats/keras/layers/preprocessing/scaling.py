"""Layers that scale and shift numbers."""

import math
from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import ranked_shape
from tflower.errors import Unsupported
from tflower.formats.keras.building import axes_of, check_table, constant, fixed_size, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import EPSILON
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.preprocessing.casting import as_floats
from tflower.ir import Array, Value


@layer("Rescaling", masking=[3])
def _rescaling(call: Call, inputs: Value, *, scale: Any, offset: Any = 0.0) -> Value:
    factors, y = np.asarray(scale, np.float64), as_floats(call, inputs)
    if call.generation == 3 and _is_for_leading_channels(factors, inputs):
        factors = _as_image(factors)
    y = y * constant(factors, y.element)
    return y + constant(offset, y.element) if np.any(offset) or np.ndim(offset) else y


def _as_image(factors: Array) -> Array:
    return factors.reshape(factors.shape + (1,) * (3 - factors.ndim))


def _is_for_leading_channels(factors: Array, x: Value) -> bool:
    """Keras goes by its global data format, which no file records, so the sizes must tell."""
    if factors.size == 1 or factors.ndim >= 3 or rank_of(x) < 3:
        return False
    fits_last, fits_first = (
        all(n in (1, size) for n, size in zip(shape, ranked_shape(x)[-len(shape) :], strict=True))
        for shape in (factors.shape, _as_image(factors).shape)
    )
    if fits_last and fits_first:
        raise Unsupported("its scale fits both data formats, and the file does not say which")
    return fits_first


@layer(
    "Normalization",
    weights=lambda config: "| mean variance count" if config.get("mean") is None else "",
    masking=[3],
)
def _normalization(
    call: Call,
    inputs: Value,
    *,
    axis: Any,
    mean: Any = None,
    variance: Any = None,
    invert: bool = False,
) -> Value:
    x, kept = as_floats(call, inputs), sorted(axes_of(inputs, () if axis is None else axis))
    sizes = [fixed_size(x, axis) for axis in kept]
    spread = [fixed_size(x, a) if a in kept else 1 for a in range(min(kept, default=0), rank_of(x))]

    def statistic(name: str, given: Any) -> Value:
        values = call.stored(name, *sizes).array() if given is None else np.asarray(given)
        if values.size != math.prod(sizes):
            check_table(*sizes)
            values = np.broadcast_to(values, sizes)
        return constant(values.reshape(spread if kept else ()), x.element)

    centre = statistic("mean", mean)
    deviation = tf.Maximum(tf.Sqrt(statistic("variance", variance)), EPSILON)
    return x * deviation + centre if invert else (x - centre) / deviation
