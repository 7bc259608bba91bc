"""Two-dimensional pooling."""

from collections.abc import Callable
from typing import Any

from tflower.dialects.tfl.activation import then_activation
from tflower.dialects.tfl.convolution import STRIDED, window_limit, window_of
from tflower.dialects.tfl.dialect import BuiltinOp
from tflower.ir import Array, Inferred, Semantics, Value
from tflower.kernels import pooling as k
from tflower.kernels.checks import integers, of_rank


def _infer_pool(x: Value, filter_height: int, filter_width: int, **attrs: Any) -> Inferred:
    taps = integers((filter_height, filter_width), 2, 1, "filter sizes")
    return x.element, k.pool_shape(of_rank(x, 4, "input"), taps, window_of(**attrs))


def _pooling(name: str, pool: Callable[..., Array]) -> BuiltinOp:
    def kernel(x: Array, filter_height: int, filter_width: int, **attrs: Any) -> Array:
        return pool(x, (filter_height, filter_width), window_of(**attrs))

    attributes = {**STRIDED, "filter_height": int, "filter_width": int}
    semantics = then_activation(Semantics(_infer_pool, kernel))
    return BuiltinOp(
        name, "x", semantics, "f32", attributes=attributes, options="Pool2D", limit=window_limit
    )


average_pool_2d = _pooling("average_pool_2d", k.average_pool)
max_pool_2d = _pooling("max_pool_2d", k.max_pool)
