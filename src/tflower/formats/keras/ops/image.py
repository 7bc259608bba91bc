"""Ops that resize, crop, pad and rearrange images. One image has no batch axis."""

from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import as_value, sizes_of, vector_of
from tflower.formats.keras.building import (
    choice,
    fixed_size,
    index,
    is_channels_first,
    move_axis,
    per_axis,
    rank_of,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.layers.convolution import padding_attribute
from tflower.formats.keras.layers.preprocessing.resizing import (
    as_resized,
    fit_to_ratio,
    on_batch,
    resize,
)
from tflower.formats.keras.ops.convolution import layout_of
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.operands import integers, known
from tflower.formats.keras.ops.padding import paddings_for
from tflower.formats.keras.ops.shape import rotate
from tflower.ir import OpDef, Value
from tflower.ir.types import F32, I32


@op("Resize")
def _resize(
    call: Call,
    x: Value,
    size: Any,
    interpolation: str = "bilinear",
    antialias: bool = False,
    crop_to_aspect_ratio: bool = False,
    pad_to_aspect_ratio: bool = False,
    fill_mode: str = "constant",
    fill_value: float = 0.0,
    data_format: str | None = None,
) -> Value:
    def resized(x: Value) -> Value:
        x = fit_to_ratio(x, size, crop_to_aspect_ratio, pad_to_aspect_ratio, fill_value)
        return resize(x, size, interpolation, antialias)

    choice(fill_mode, "constant", "fill_mode")
    return as_resized(call, on_batch(x, data_format, resized), call.element_of(x))


@op("image.resize")
def _resize_to(
    _: Call,
    x: Value,
    size: Any,
    method: str = "bilinear",
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
) -> Value:
    target = cast_to(integers(size), I32)
    if preserve_aspect_ratio:
        own = cast_to(vector_of(sizes_of(x)[-3:-1]), F32)
        target = cast_to(tf.Round(tf.Min(cast_to(target, F32) / own, 0) * own), I32)
    return resize(x, integers(target), method, antialias)


ops(
    lambda definition: (
        lambda _, x, size, align_corners=False, half_pixel_centers=False: definition(
            x, integers(size), align_corners=align_corners, half_pixel_centers=half_pixel_centers
        )
    ),
    {
        "compat.v1.image.resize_bicubic": tf.ResizeBicubic,
        "compat.v1.image.resize_bilinear": tf.ResizeBilinear,
        "compat.v1.image.resize_nearest_neighbor": tf.ResizeNearestNeighbor,
    },
)


@op("ExtractPatches")
def _patches(
    call: Call,
    x: Value,
    size: Any,
    strides: Any = None,
    dilation_rate: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
) -> Value:
    sizes, steps, rates = ([1, *per_axis(n, 2), 1] for n in (size, strides or size, dilation_rate))
    return on_batch(x, data_format, lambda y: _patches_of(call, y, sizes, steps, rates, padding))


@op("image.extract_patches compat.v1.image.extract_image_patches", ksizes="sizes")
def _patches_of(_: Call, x: Value, sizes: Any, strides: Any, rates: Any, padding: str) -> Value:
    window = {"ksizes": tuple(sizes), "strides": tuple(strides), "rates": tuple(rates)}
    return tf.ExtractImagePatches(x, **window, padding=padding_attribute(padding))


def _margins(x: Value, data_format: str | None, sign: int, *sides: Any) -> dict[int, list[Value]]:
    """By axis, what is added to each end, or with a `sign` of -1 is taken. Each of `sides` has
    two of those amounts and the resulting size."""
    margins = {}
    for axis, (*ends, target) in enumerate(sides, -2 if is_channels_first(data_format) else -3):
        if None in ends:
            place, total = ends.index(None), (integers(target) - sizes_of(x)[axis]) * sign
            ends[place] = total - ends[1 - place]
        margins[axis] = list(map(integers, ends))
    return margins


def _cropped(x: Value, margins: dict[int, list[Value]]) -> Value:
    sizes = sizes_of(x)
    kept = {
        at: slice(integers(before), integers(as_value(sizes[at]) - after))
        for at, (before, after) in margins.items()
    }
    return index(x, [kept.get(axis, slice(None)) for axis in range(-len(sizes), 0)])


@op("PadImages image.pad_to_bounding_box", offset_height="top_padding", offset_width="left_padding")
def _pad(
    _: Call,
    x: Value,
    top_padding: Any = None,
    left_padding: Any = None,
    bottom_padding: Any = None,
    right_padding: Any = None,
    target_height: Any = None,
    target_width: Any = None,
    data_format: str | None = None,
) -> Value:
    sides = (
        (top_padding, bottom_padding, target_height),
        (left_padding, right_padding, target_width),
    )
    return tf.Pad(x, paddings_for(x, _margins(x, data_format, 1, *sides)))


@op(
    "CropImages image.crop_to_bounding_box",
    offset_height="top_cropping",
    offset_width="left_cropping",
)
def _crop(
    _: Call,
    x: Value,
    top_cropping: Any = None,
    left_cropping: Any = None,
    bottom_cropping: Any = None,
    right_cropping: Any = None,
    target_height: Any = None,
    target_width: Any = None,
    data_format: str | None = None,
) -> Value:
    rows = top_cropping, bottom_cropping, target_height
    columns = left_cropping, right_cropping, target_width
    return _cropped(x, _margins(x, data_format, -1, rows, columns))


@op("image.resize_with_crop_or_pad")
def _crop_or_pad(_: Call, x: Value, target_height: Any, target_width: Any) -> Value:
    def halves(sign: int) -> dict[int, list[Value]]:
        margins = {}
        for axis, target in ((-3, target_height), (-2, target_width)):
            total = tf.Maximum((integers(target) - sizes_of(x)[axis]) * sign, 0)
            margins[axis] = [tf.FloorDiv(total, 2), total - tf.FloorDiv(total, 2)]
        return margins

    return tf.Pad(_cropped(x, halves(-1)), paddings_for(x, halves(1)))


@op("image.resize_with_pad")
def _resize_with_pad(
    _: Call,
    x: Value,
    target_height: Any,
    target_width: Any,
    method: str = "bilinear",
    antialias: bool = False,
) -> Value:
    target, own = integers([target_height, target_width]), vector_of(sizes_of(x)[-3:-1])
    room, extent = cast_to(target, F32), cast_to(own, F32)
    fitted = extent / tf.Max(extent / room, 0)
    size, before = cast_to(fitted, I32), cast_to((room - fitted) / 2, I32)
    borders = tf.Pack(before, target - size - before, axis=1)
    borders = tf.Pad(borders, [[rank_of(x) - 3, 1], [0, 0]])
    return tf.Pad(resize(x, integers(size), method, antialias), integers(borders))


@op("image.central_crop")
def _central_crop(_: Call, x: Value, central_fraction: float) -> Value:
    sizes = {axis: fixed_size(x, axis) for axis in (-3, -2)}
    margins = {axis: int((size - size * central_fraction) / 2) for axis, size in sizes.items()}
    return _cropped(x, {axis: [as_value(margin)] * 2 for axis, margin in margins.items()})


op("image.flip_left_right")(lambda _, x: tf.ReverseV2(x, [rank_of(x) - 2]))
op("image.flip_up_down")(lambda _, x: tf.ReverseV2(x, [rank_of(x) - 3]))
op("image.rot90")(lambda call, x, k=1: rotate(call, x, known(k), (-3, -2)))
op("image.transpose")(lambda _, x: move_axis(x, -3, -2))


def _blocks(definition: OpDef) -> Any:
    return lambda _, x, block_size, data_format=None: on_batch(
        x, layout_of(data_format), lambda y: definition(y, block_size=block_size)
    )


ops(
    _blocks,
    {
        "DepthToSpace nn.depth_to_space*": tf.DepthToSpace,
        "SpaceToDepth nn.space_to_depth*": tf.SpaceToDepth,
    },
)
ops(
    lambda definition: (
        lambda _, x, block_shape, paddings: definition(x, integers(block_shape), integers(paddings))
    ),
    {
        "space_to_batch space_to_batch_nd": tf.SpaceToBatchND,
        "batch_to_space compat.v1.batch_to_space_nd": tf.BatchToSpaceND,
    },
    crops="paddings",
)
