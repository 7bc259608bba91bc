"""Pooling of images and of volumes."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tflower.dialects.tf.dialect import declare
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
from tflower.ir import UNKNOWN, Array, ElementType, Inferred, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.types import I32, I64
from tflower.kernels import pooling as k
from tflower.kernels.checks import indices, of_rank, require


def _infer_pool(rank: int, x: Value, **attrs: Any) -> Inferred:
    layout = attrs["data_format"]
    image = as_nhwc(of_rank(x, rank, "input"), layout)
    taps, strides = (per_axis(attrs[name], layout, name) for name in ("ksize", "strides"))
    shape = list(k.pool_shape(image, taps[1:-1], spatial_window(**attrs)))
    for axis in (0, -1):
        if taps[axis] != 1 or strides[axis] != 1:
            shape[axis] = UNKNOWN
    if rank == 4 and (together := channels_per_maximum(**attrs)) > 1:
        shape[-1] = image[-1] // together
    return x.element, from_nhwc(shape, layout)


def _infer_average(rank: int, x: Value, **attrs: Any) -> Inferred:
    require(x.element.is_float or x.element.is_opaque, f"needs floats, not {x.element}")
    return _infer_pool(rank, x, **attrs)


def _pooling(pool: Callable[..., Array]) -> Callable[..., Array]:
    def kernel(x: Array, **attrs: Any) -> Array:
        layout = attrs["data_format"]
        taps = as_nhwc(attrs["ksize"], layout)[1:-1]
        return array_from_nhwc(pool(array_as_nhwc(x, layout), taps, window_of(**attrs)), layout)

    return kernel


def channels_per_maximum(
    ksize: Sequence[int], strides: Sequence[int], data_format: str, **attrs: Any
) -> int:
    """Above 1 for the one form of pooling over channels that TensorFlow runs as it is declared."""
    *others, taps = per_axis(ksize, data_format, "ksize")
    is_plain = tuple(ksize) == tuple(strides) and not any(attrs.get("explicit_paddings", ()))
    return taps if is_plain and set(others) == {1} else 1


def _max_pool(x: Array, **attrs: Any) -> Array:
    layout, taps = attrs["data_format"], channels_per_maximum(**attrs)
    if taps == 1:
        return _pooling(k.max_pool)(x, **attrs)
    *outer, channels = (image := array_as_nhwc(x, layout)).shape
    require(channels % taps == 0, f"its window of {taps} does not divide {channels} channels")
    return array_from_nhwc(image.reshape(*outer, channels // taps, taps).max(-1), layout)


def _infer_with_argmax(x: Value, Targmax: ElementType, **attrs: Any) -> list[Inferred]:
    require(Targmax in (I32, I64), f"cannot give positions of {Targmax}")
    _, shape = _infer_pool(4, x, data_format="NHWC", **attrs)
    return [(x.element, shape), (Targmax, shape)]


def _with_argmax(x: Array, include_batch_in_index: bool, **attrs: Any) -> list[Array]:
    places = k.places_of_maxima(x, attrs["ksize"][1:3], window_of(data_format="NHWC", **attrs))
    per_image = math.prod(x.shape[1:])
    return [x.ravel()[places], places if include_batch_in_index else places % per_image]


def _infer_max_pool_v2(x: Value, ksize: Value, strides: Value, **attrs: Any) -> Inferred:
    indices(ksize, 4)
    indices(strides, 4)
    if ksize.ints() is None or strides.ints() is None:
        return x.element, (UNKNOWN,) * len(of_rank(x, 4, "input"))
    return _infer_pool(4, x, ksize=ksize.ints(), strides=strides.ints(), **attrs)


def _max_pool_v2(x: Array, ksize: Array, strides: Array, **attrs: Any) -> Array:
    return _max_pool(x, ksize=ksize.tolist(), strides=strides.tolist(), **attrs)


_WINDOW: dict[str, Any] = {"ksize": tuple, "strides": tuple, "padding": str}
_FOLDING = Layout(folds=lambda _: True)

AvgPool = declare_with_layout(
    "AvgPool",
    "x",
    Semantics(partial(_infer_average, 4), _pooling(k.average_pool)),
    _FOLDING,
    **_WINDOW,
)
MaxPool = declare_with_layout(
    "MaxPool",
    "x",
    Semantics(partial(_infer_pool, 4), _max_pool),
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
AvgPool3D = declare_with_layout(
    "AvgPool3D",
    "x",
    Semantics(partial(_infer_average, 5), _pooling(k.average_pool)),
    Layout(),
    **_WINDOW,
    data_format="NDHWC",
)
MaxPool3D = declare_with_layout(
    "MaxPool3D",
    "x",
    Semantics(partial(_infer_pool, 5), _pooling(k.max_pool)),
    Layout(),
    **_WINDOW,
    data_format="NDHWC",
)
MaxPoolWithArgmax = declare(
    "MaxPoolWithArgmax",
    "x",
    Semantics(_infer_with_argmax, _with_argmax),
    "output argmax",
    **_WINDOW,
    include_batch_in_index=False,
    Targmax=result_element(I64, 1),
)
