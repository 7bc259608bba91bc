"""CropAndResize, as gathers of pixels."""

from collections.abc import Callable
from typing import NamedTuple

from tflower.dialects import tf
from tflower.dialects.tf.sizes import RunTimeSize, multiply, reshape_to, sizes_of
from tflower.ir import Operation, Value
from tflower.ir.types import F32, I32

Rounded = Callable[[Value], Value]
"""Makes a back end round a product before it is added to anything."""


class _Samples(NamedTuple):
    """Along one axis of the image: where each crop reads it, and whether that is inside."""

    position: Value
    is_inside: Value


def crop_and_resize(op: Operation, rounded: Rounded = lambda product: product) -> Value:
    image, boxes, owners, crop_size = op.operands
    batch, height, width, depth = sizes_of(image)
    rows, columns = crop_size.ints() or tf.Unpack.build([crop_size], {"num": 2}).results
    # All is laid out as [box, row, column, 1], with sizes of 1 where it does not vary.
    corners = tf.Split.build([3, tf.Reshape(boxes, [-1, 1, 1, 4])], {"num_split": 4}).results
    y = _samples(corners[0], corners[2], height, rows, [-1, 1, 1], rounded)
    x = _samples(corners[1], corners[3], width, columns, [-1, 1], rounded)
    pixels = reshape_to(tf.Cast(image, DstT=F32), [multiply([batch, height, width]), depth])
    first_row = tf.Reshape(owners, [-1, 1, 1, 1]) * height

    def row_start(row: Value) -> Value:
        return (first_row + tf.Cast(row, DstT=I32)) * width

    if op.attrs["method"] == "nearest":
        column = tf.Cast(_nearest(x.position), DstT=I32)
        crops = tf.GatherNd(pixels, row_start(_nearest(y.position)) + column)
    else:
        top, left = tf.Floor(y.position), tf.Floor(x.position)
        sides = [tf.Cast(side, DstT=I32) for side in (left, tf.Ceil(x.position))]
        across, lines = x.position - left, []
        for start in map(row_start, (top, tf.Ceil(y.position))):
            first, second = (tf.GatherNd(pixels, start + side) for side in sides)
            lines.append(first + (second - first) * across)
        crops = lines[0] + (lines[1] - lines[0]) * (y.position - top)
    is_inside = tf.LogicalAnd(y.is_inside, x.is_inside)
    return tf.SelectV2(is_inside, crops, op.attrs["extrapolation_value"])


def _samples(
    start: Value,
    end: Value,
    length: RunTimeSize,
    count: RunTimeSize,
    layout: list[int],
    rounded: Rounded,
) -> _Samples:
    """In TensorFlow's order of operations: at the image's edge, the last bit decides."""
    last, gaps = tf.Cast(length - 1, DstT=F32), tf.Cast(count - 1, DstT=F32)
    steps = tf.Reshape(tf.Cast(tf.Range(0, count, 1), DstT=F32), layout)
    step = (end - start) * last / tf.Maximum(gaps, 1.0)
    spread = rounded(start * last) + rounded(steps * step)
    centre = rounded((start + end) * (last * 0.5))
    if isinstance(count, int):
        position = centre if count == 1 else spread
    else:
        position = tf.SelectV2(tf.Equal(count, 1), centre, spread)
    inside = tf.Minimum(tf.Maximum(position, 0.0), last)
    return _Samples(inside, tf.Equal(inside, position))


def _nearest(position: Value) -> Value:
    """Halves round up. Adding 0.5 would round the number just below a half up too."""
    return tf.Floor(position * 2.0) - tf.Floor(position)
