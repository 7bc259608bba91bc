"""Cutting boxes out of images, each resized to one size."""

import numpy as np

from tflower.ir import Array, Effect, Inferred, Semantics, Value
from tflower.ir.sizes import differ
from tflower.ir.types import F32
from tflower.kernels.checks import (
    REALS,
    as_shape,
    equal_size,
    indices,
    of_rank,
    one_of_choices,
    only_for,
    require,
)


def _infer_crops(
    image: Value, boxes: Value, owners: Value, size: Value, method: str, **_: float
) -> Inferred:
    one_of_choices(method, ("bilinear", "nearest"), "method")
    _batch, height, width, depth = of_rank(image, 4, "image")
    count, corners = of_rank(boxes, 2, "boxes")
    require(boxes.element is F32 and not differ(corners, 4), "each box must be four f32 numbers")
    count = equal_size(count, of_rank(owners, 1, "box indices")[0], "the numbers of boxes")
    sizes = as_shape(indices(size, 2, "its crop size"))
    require(0 not in (height, width, *sizes), "its image and its crops must have pixels")
    return F32, (count, *sizes, depth)


def _positions(start: Array, end: Array, length: int, count: int) -> Array:
    """In TensorFlow's order of f32 operations, on which it depends what lies inside the image."""
    last = np.float32(length - 1)
    if count == 1:
        return np.asarray(0.5 * (start + end) * last)[:, None]
    step = (end - start) * last / np.float32(count - 1)
    return np.asarray((start * last)[:, None] + np.arange(count, dtype=np.float32) * step[:, None])


def _crop(
    image: Array, boxes: Array, owners: Array, size: Array, method: str, extrapolation_value: float
) -> Array:
    batch, height, width, _ = image.shape
    require(np.isfinite(boxes).all() and size.min() > 0, "its boxes or its size are not valid")
    require(len(owners) == len(boxes), "needs one index for each box")
    require(((owners >= 0) & (owners < batch)).all(), "a box index is outside the batch")
    y = _positions(boxes[:, 0], boxes[:, 2], height, int(size[0]))[:, :, None]
    x = _positions(boxes[:, 1], boxes[:, 3], width, int(size[1]))[:, None, :]
    is_inside = (y >= 0) & (y <= height - 1) & (x >= 0) & (x <= width - 1)
    y, x = y.clip(0, height - 1), x.clip(0, width - 1)

    def pixels(rows: Array, columns: Array) -> Array:
        found: Array = image[owners[:, None, None], rows.astype(int), columns.astype(int)]
        return found.astype(np.float32)

    def between(first: Array, second: Array, position: Array) -> Array:
        return np.asarray(first + (second - first) * (position % 1)[..., None])

    if method == "nearest":
        crops = pixels(y.astype(float) + 0.5, x.astype(float) + 0.5)
    else:
        rows = (between(pixels(r, x), pixels(r, np.ceil(x)), x) for r in (y, np.ceil(y)))
        crops = between(next(rows), next(rows), y)
    return np.where(is_inside[..., None], crops, np.float32(extrapolation_value))


CROP_AND_RESIZE = only_for(REALS, Semantics(_infer_crops, _crop, effects=Effect.MAY_FAIL))
