"""Resizing images as `tf.image.resize` does, and the layers that resize and crop."""

from collections.abc import Sequence

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import RunTimeSize, sizes_of, vector_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import choice, constant, rank_of
from tflower.ir import Value
from tflower.ir.types import F32, I32

_METHODS = "nearest bilinear bicubic area lanczos3 lanczos5 gaussian mitchellcubic"
_ANTIALIASED = {"bilinear": "triangle", "bicubic": "keyscubic"}


def resize(
    x: Value, size: Sequence[RunTimeSize] | Value, method: str = "bilinear", antialias: bool = False
) -> Value:
    """One image or a batch, with channels last. All but `nearest` give f32."""
    choice(method, _METHODS, "interpolation")
    if rank_of(x) == 3:
        return tf.Squeeze(resize(tf.ExpandDims(x, 0), size, method, antialias), squeeze_dims=(0,))
    if rank_of(x) != 4:
        raise Unsupported("it needs an image or a batch of images")
    target = cast_to(size, I32) if isinstance(size, Value) else vector_of(size)
    if method == "nearest":
        return tf.ResizeNearestNeighbor(x, target, half_pixel_centers=True)
    x = cast_to(x, F32)
    if method == "area":
        return tf.ResizeArea(x, target)
    if method in _ANTIALIASED and not antialias:
        definition = tf.ResizeBilinear if method == "bilinear" else tf.ResizeBicubic
        return definition(x, target, half_pixel_centers=True)
    scale = cast_to(target, F32) / cast_to(vector_of(sizes_of(x)[1:3]), F32)
    options = {"kernel_type": _ANTIALIASED.get(method, method), "antialias": bool(antialias)}
    return tf.ScaleAndTranslate(x, target, scale, constant([0, 0], F32), **options)
