"""Resizing images as `tf.image.resize` does, and the layers that resize and crop."""

from collections.abc import Callable, Sequence

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import RunTimeSize, as_value, sizes_of, vector_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import (
    channels_as,
    channels_last,
    choice,
    constant,
    is_channels_first,
    like,
    per_axis,
    rank_of,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import saturated
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.core import refuse_training
from tflower.formats.keras.layers.preprocessing.casting import as_computed, passed_on
from tflower.ir import ElementType, Value
from tflower.ir.types import F32, I32

_METHODS = "nearest bilinear bicubic area lanczos3 lanczos5 gaussian mitchellcubic"
_ANTIALIASED = {"bilinear": "triangle", "bicubic": "keyscubic"}

Pair = Sequence[RunTimeSize]
"""A height and a width."""


def on_batch(x: Value, data_format: str | None, change: Callable[[Value], Value]) -> Value:
    """`change` takes and gives a batch whose channels are last."""
    if rank_of(x) == 3:
        return tf.Squeeze(on_batch(tf.ExpandDims(x, 0), data_format, change), squeeze_dims=(0,))
    return channels_as(change(channels_last(x, data_format)), data_format)


def resize(
    x: Value, size: Pair | Value, method: str = "bilinear", antialias: bool = False
) -> Value:
    """One image or a batch, with channels last. All but `nearest` give f32."""
    choice(method, _METHODS, "interpolation")
    if rank_of(x) == 3:
        return on_batch(x, None, lambda batch: resize(batch, size, method, antialias))
    extent = _extent(x)
    target = cast_to(size, I32) if isinstance(size, Value) else vector_of(size)
    if method == "nearest":
        return tf.ResizeNearestNeighbor(x, target, half_pixel_centers=True)
    x = cast_to(x, F32)
    if method == "area":
        return tf.ResizeArea(x, target)
    if method in _ANTIALIASED and not antialias:
        definition = tf.ResizeBilinear if method == "bilinear" else tf.ResizeBicubic
        return definition(x, target, half_pixel_centers=True)
    scale = cast_to(target, F32) / cast_to(vector_of(extent), F32)
    options = {"kernel_type": _ANTIALIASED.get(method, method), "antialias": bool(antialias)}
    return tf.ScaleAndTranslate(x, target, scale, constant([0, 0], F32), **options)


def _extent(x: Value) -> Pair:
    if rank_of(x) not in (3, 4):
        raise Unsupported("it needs an image or a batch of images")
    return sizes_of(x)[-3:-1]


def _in_ratio(extent: Pair, ratio: Pair, bound: Callable[[Value, Value], Value]) -> list[Value]:
    """The box with the shape of `ratio` inside `extent` or around it, as `bound` is min or max."""
    sides, shape = list(map(as_value, extent)), list(map(as_value, ratio))
    return [bound(sides[i], tf.FloorDiv(sides[1 - i] * shape[i], shape[1 - i])) for i in (0, 1)]


def _inside(x: Value, ratio: Pair) -> list[Value]:
    return [tf.Maximum(side, 1) for side in _in_ratio(_extent(x), ratio, tf.Minimum)]


def _margins(outer: Pair, inner: Pair) -> list[Value]:
    return [tf.FloorDiv(as_value(a) - b, 2) for a, b in zip(outer, inner, strict=True)]


def _crop(x: Value, box: Pair, corner: Pair | None = None, is_first: bool = False) -> Value:
    """From the middle, unless it is told where."""
    starts = corner or _margins(_extent(x), box)
    return tf.Slice(x, _for_all_axes(x, starts, 0, is_first), _for_all_axes(x, box, -1, is_first))


def _for_all_axes(x: Value, pair: Pair, other: int, is_first: bool = False) -> Value:
    entries = [other, *pair] if is_first else [*pair, other]
    return vector_of([*[other] * (rank_of(x) - 3), *entries])


def _pad_to_ratio(x: Value, ratio: Pair, fill: float) -> Value:
    """Both sides get the same, so an odd pixel is left out."""
    margins = _margins(_in_ratio(_extent(x), ratio, tf.Maximum), _extent(x))
    borders = _for_all_axes(x, margins, 0)
    return tf.PadV2(x, tf.Pack(borders, borders, axis=1), like(x, fill))


def fit_to_ratio(x: Value, ratio: Pair, crops: bool, pads: bool, fill: float) -> Value:
    """An image as Keras prepares it, so that resizing does not stretch it."""
    if crops:
        return _crop(x, _inside(x, ratio))
    return _pad_to_ratio(x, ratio, fill) if pads else x


def as_resized(call: Call, y: Value, element: ElementType) -> Value:
    """The result of `resize`, back in the image's type. Keras has rounded it only since 3.6."""
    if element.is_integer and y.element.is_float:
        y = saturated(tf.Round(y) if call.version >= (3, 6) else y, element)
    return call.typed(y, element)


@layer("Resizing", ignores="bounding_box_format")
def _resizing(
    call: Call,
    inputs: Value,
    *,
    height: int,
    width: int,
    interpolation: str,
    antialias: bool = False,
    crop_to_aspect_ratio: bool = False,
    pad_to_aspect_ratio: bool = False,
    fill_mode: str = "constant",
    fill_value: float = 0.0,
    data_format: str | None = None,
) -> Value:
    choice(fill_mode, "constant", "fill_mode")
    x, size = as_computed(call, inputs), per_axis((height, width), 2)

    def resized(x: Value) -> Value:
        x = fit_to_ratio(x, size, crop_to_aspect_ratio, pad_to_aspect_ratio, fill_value)
        return resize(x, size, interpolation, antialias)

    is_cast_later = call.generation == 2 and interpolation != "nearest"
    y = on_batch(inputs if is_cast_later else x, data_format, resized)
    return y if call.version < (2, 8) else as_resized(call, y, call.element_of(x))


@layer("CenterCrop", ignores="bounding_box_format")
def _center_crop(
    call: Call, inputs: Value, *, height: int, width: int, data_format: str | None = None
) -> Value:
    """An image that is too small is cropped to the ratio, and enlarged."""
    x, size = as_computed(call, inputs), per_axis((height, width), 2)

    extent = sizes_of(x)[-2:] if is_channels_first(data_format) else _extent(x)
    pairs = list(zip(extent, size, strict=True))
    if call.version < (2, 7) or all(isinstance(n, int) and n >= side for n, side in pairs):
        return _crop(x, size, _margins(extent, size), is_channels_first(data_format))

    def cropped(x: Value) -> Value:
        fits = tf.LogicalAnd(*(tf.GreaterEqual(as_value(n), side) for n, side in pairs))
        box = [
            tf.SelectV2(fits, as_value(a), b) for a, b in zip(size, _inside(x, size), strict=True)
        ]
        return resize(_crop(x, box), size)

    return call.typed(on_batch(x, data_format, cropped), call.element_of(x))


@layer("RandomCrop", autocast=False, ignores="rng_type bounding_box_format")
def _random_crop(
    call: Call, inputs: Value, *, height: int, width: int, data_format: str | None = None
) -> Value:
    """What it does at inference has changed three times."""
    refuse_training(call)
    x, size = as_computed(call, inputs), per_axis((height, width), 2)
    if call.version >= (3, 8):
        return passed_on(call, inputs)

    def cropped(x: Value) -> Value:
        if call.version < (2, 7):
            return _crop(resize(x, _in_ratio(size, _extent(x), tf.Maximum)), size)
        box = _inside(x, size)
        corner = _margins(_extent(x), box)
        if call.version >= (3, 6):
            box = [tf.Minimum(as_value(_extent(x)[i]) - corner[i], size[i]) for i in (0, 1)]
        return resize(_crop(x, box, corner), size)

    y = on_batch(x, data_format, cropped)
    return y if call.version < (2, 7) else call.typed(y, call.element_of(x))
