"""Two-dimensional pooling."""

from collections.abc import Callable
from typing import Any

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.layout import (
    array_as_nhwc,
    array_from_nhwc,
    as_nhwc,
    from_nhwc,
    spatial,
    window_of,
)
from tflower.ir import Array, Inferred, Semantics, Value
from tflower.kernels import pooling as k
from tflower.kernels.checks import of_rank


def _infer_pool(x: Value, ksize: tuple[int, ...], **attrs: Any) -> Inferred:
    layout = attrs["data_format"]
    image = as_nhwc(of_rank(x, 4, "input"), layout)
    shape = k.pool_shape(image, spatial(ksize, layout, "ksize"), window_of(**attrs))
    return x.element, from_nhwc(shape, layout)


def _pooling(pool: Callable[..., Array]) -> Semantics:
    def kernel(x: Array, ksize: tuple[int, ...], **attrs: Any) -> Array:
        layout = attrs["data_format"]
        pooled = pool(array_as_nhwc(x, layout), spatial(ksize, layout, "ksize"), window_of(**attrs))
        return array_from_nhwc(pooled, layout)

    return Semantics(_infer_pool, kernel)


_WINDOW: dict[str, Any] = {"ksize": tuple, "strides": tuple, "padding": str, "data_format": "NHWC"}

AvgPool = declare("AvgPool", "x", _pooling(k.average_pool), **_WINDOW)
MaxPool = declare("MaxPool", "x", _pooling(k.max_pool), **_WINDOW, explicit_paddings=())
