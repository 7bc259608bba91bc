"""Two-dimensional pooling."""

from collections.abc import Callable
from typing import Any

from tflower.dialects.tfl.activation import then_activation
from tflower.dialects.tfl.convolution import STRIDED, window_limit, window_of
from tflower.dialects.tfl.dialect import BuiltinOp
from tflower.dialects.tfl.schemes import AVERAGES, KEEPS_ORDER, Scheme, sum_limit
from tflower.ir import Array, Inferred, Operation, Semantics, Value
from tflower.kernels import pooling as k
from tflower.kernels.checks import FLOATS, REALS, integers, of_rank, only_for


def _infer_pool(x: Value, filter_height: int, filter_width: int, **attrs: Any) -> Inferred:
    taps = integers((filter_height, filter_width), 2, 1, "filter sizes")
    return x.element, k.pool_shape(of_rank(x, 4, "input"), taps, window_of(**attrs))


def _activation_rejection(op: Operation) -> str | None:
    """The kernel divides the bounds by a scale, which plain integers lack."""
    name, element = op.attrs["fused_activation_function"], op.result.element
    return f"cannot apply {name} to {element}" if element.is_integer and name != "NONE" else None


def _pooling(
    name: str, pool: Callable[..., Array], dtype_kinds: str, also: str, quantized: Scheme | None
) -> BuiltinOp:
    def kernel(x: Array, filter_height: int, filter_width: int, **attrs: Any) -> Array:
        return pool(x, (filter_height, filter_width), window_of(**attrs))

    return BuiltinOp(
        name,
        "x",
        then_activation(only_for(dtype_kinds, Semantics(_infer_pool, kernel, loose_shape=True))),
        "f32",
        also=also,
        attributes={**STRIDED, "filter_height": int, "filter_width": int},
        options="Pool2D",
        like_result="x",
        limit=lambda op: window_limit(op, (op.attrs["filter_height"], op.attrs["filter_width"])),
        rejects=_activation_rejection,
        quantized=quantized,
    )


def _window_sum_limit(op: Operation) -> str | None:
    return sum_limit(op.result, op.attrs["filter_height"] * op.attrs["filter_width"])


_AVERAGES = AVERAGES._replace(limit=_window_sum_limit)
_INTEGERS = "ui8 qui8 i8:2 qi8:2 i16:3 qi16:3"

average_pool_2d = _pooling("average_pool_2d", k.average_pool, FLOATS, f"f16 {_INTEGERS}", _AVERAGES)
l2_pool_2d = _pooling("l2_pool_2d", k.l2_pool, FLOATS, "", None)
max_pool_2d = _pooling("max_pool_2d", k.max_pool, REALS, _INTEGERS, KEEPS_ORDER)
