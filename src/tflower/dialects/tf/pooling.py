"""Two-dimensional pooling."""

from collections.abc import Callable
from typing import Any

from tflower.dialects.tf.layout import (
    Layout,
    array_as_nhwc,
    array_from_nhwc,
    as_nhwc,
    declare_with_layout,
    from_nhwc,
    per_axis,
    spatial_window,
    window_of,
)
from tflower.ir import UNKNOWN, Array, Inferred, Semantics, Value
from tflower.kernels import pooling as k
from tflower.kernels.checks import indices, of_rank, require


def _infer_pool(x: Value, **attrs: Any) -> Inferred:
    layout = attrs["data_format"]
    image = as_nhwc(of_rank(x, 4, "input"), layout)
    taps, strides = (per_axis(attrs[name], layout, name) for name in ("ksize", "strides"))
    shape = list(k.pool_shape(image, taps[1:3], spatial_window(**attrs)))
    for axis in (0, 3):
        if taps[axis] != 1 or strides[axis] != 1:
            shape[axis] = UNKNOWN
    return x.element, from_nhwc(shape, layout)


def _infer_average(x: Value, **attrs: Any) -> Inferred:
    require(x.element.is_float or x.element.is_opaque, f"needs floats, not {x.element}")
    return _infer_pool(x, **attrs)


def _pooling(pool: Callable[..., Array]) -> Callable[..., Array]:
    def kernel(x: Array, **attrs: Any) -> Array:
        layout = attrs["data_format"]
        taps = as_nhwc(attrs["ksize"], layout)[1:3]
        return array_from_nhwc(pool(array_as_nhwc(x, layout), taps, window_of(**attrs)), layout)

    return kernel


_max_pool = _pooling(k.max_pool)


def _infer_max_pool_v2(x: Value, ksize: Value, strides: Value, **attrs: Any) -> Inferred:
    indices(ksize, 4)
    indices(strides, 4)
    if ksize.ints() is None or strides.ints() is None:
        return x.element, (UNKNOWN,) * len(of_rank(x, 4, "input"))
    return _infer_pool(x, ksize=ksize.ints(), strides=strides.ints(), **attrs)


def _max_pool_v2(x: Array, ksize: Array, strides: Array, **attrs: Any) -> Array:
    return _max_pool(x, ksize=ksize.tolist(), strides=strides.tolist(), **attrs)


_WINDOW: dict[str, Any] = {"ksize": tuple, "strides": tuple, "padding": str}
_FOLDING = Layout(folds=lambda _: True)

AvgPool = declare_with_layout(
    "AvgPool", "x", Semantics(_infer_average, _pooling(k.average_pool)), _FOLDING, **_WINDOW
)
MaxPool = declare_with_layout(
    "MaxPool",
    "x",
    Semantics(_infer_pool, _max_pool),
    _FOLDING._replace(fastest=lambda *_: "NCHW"),
    **_WINDOW,
    explicit_paddings=(),
)
MaxPoolV2 = declare_with_layout(
    "MaxPoolV2",
    "x ksize strides",
    Semantics(_infer_max_pool_v2, _max_pool_v2),
    MaxPool.layout._replace(vectors="ksize strides"),
    padding=str,
)
