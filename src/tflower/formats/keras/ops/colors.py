"""Ops that change the colours of images."""

from collections.abc import Callable
from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import as_value, multiply, sizes_of
from tflower.formats.keras.building import constant, fixed_size, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import inexact
from tflower.formats.keras.layers.normalization import moments
from tflower.formats.keras.layers.preprocessing.resizing import on_batch
from tflower.formats.keras.ops.casting import convert_image
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.operands import axes, tensor
from tflower.ir import Value
from tflower.ir.types import F32

_LUMINANCE = [[0.2989], [0.587], [0.114]]


def _gray(x: Value) -> Value:
    if fixed_size(x, -1) == 1:
        return x
    return tf.Einsum(x, constant(_LUMINANCE, x.element), equation="...c,cg->...g")


@op("RGBToGrayscale")
def _grayscale(call: Call, x: Value, data_format: str | None = None) -> Value:
    return cast_to(on_batch(inexact(call, x), data_format, _gray), x.element)


def _in_floats(change: Callable[..., Value]) -> Any:
    """TensorFlow scales integers to run from 0 to 1, and back."""

    def build(call: Call, x: Value, amount: Any = None) -> Value:
        amounts = [] if amount is None else [cast_to(tensor(amount), F32)]
        y = change(convert_image(call, x, "float32"), *amounts)
        return convert_image(call, y, call.element_of(x).numpy_name, saturate=True)

    return build


ops(
    _in_floats,
    {
        "image.adjust_brightness": tf.AddV2,
        "image.adjust_contrast": tf.AdjustContrastv2,
        "image.adjust_hue": tf.AdjustHue,
        "image.adjust_saturation": tf.AdjustSaturation,
        "image.rgb_to_grayscale": _gray,
    },
    delta="amount",
    contrast_factor="amount",
    saturation_factor="amount",
)
ops(
    lambda definition: (
        lambda _, x, data_format=None: (
            on_batch(x, data_format, definition) if data_format else definition(x)
        )
    ),
    {"RGBToHSV image.rgb_to_hsv": tf.RGBToHSV, "HSVToRGB image.hsv_to_rgb": tf.HSVToRGB},
)
op("image.grayscale_to_rgb")(lambda _, x: tf.Tile(x, [1] * (rank_of(x) - 1) + [3]))


@op("image.per_image_standardization")
def _standardize(_: Call, x: Value) -> Value:
    x, count = cast_to(x, F32), cast_to(as_value(multiply(sizes_of(x)[-3:])), F32)
    mean, variance = moments(x, axes(x, [-3, -2, -1]))
    return (x - mean) / tf.Maximum(tf.Sqrt(variance), tf.Rsqrt(count))
