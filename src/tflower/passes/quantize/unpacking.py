"""The floats that a quantized, halved or sparse constant stands for."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tflower.dialects.tfl.dialect import TENSOR_NOTES
from tflower.ir import Array, Dense, InvalidOp, Operation, dense
from tflower.ir.dense import derive
from tflower.ir.types import F32, QuantizedType
from tflower.kernels.checks import require

_MISFIT = "its scales do not fit its shape"
_UNREADABLE = "its sparse layout does not fit its shape or its values"


def floats_of(op: Operation, is_hybrid: bool) -> Dense:
    """Hybrid kernels read ui8 as i8, which is how the first converters wrote them."""
    shape = tuple(size for size in op.result.shape or () if isinstance(size, int))
    if "s_param" in op.attrs:
        stored = _densified(op.attrs["compressed_data"], op.attrs["s_param"], shape)
    else:
        stored = op.attrs["value"]
    if op.result.element.is_float:
        return derive("to f32", lambda x: x.astype(np.float32), [stored], F32, shape)
    scales, zero_points = _parameters(op, shape)
    is_offset = zero_points.array().any()
    require(
        not (is_hybrid and is_offset), "it has a zero point, on which LiteRT's kernels disagree"
    )

    def real(levels: Array, scales: Array, zero_points: Array) -> Array:
        levels = levels.view(np.int8) if is_hybrid and levels.itemsize == 1 else levels
        blocks = [
            n
            for size, count in zip(shape, scales.shape, strict=True)
            for n in (count, size // count)
        ]
        spread = [n for count in scales.shape for n in (count, 1)]
        values = levels.reshape(blocks).astype(np.float32)
        if is_offset:
            values -= zero_points.reshape(spread)
        values *= scales.reshape(spread)
        return values.reshape(shape)

    return derive(("dequantize", is_hybrid), real, [stored, scales, zero_points], F32, shape)


def _parameters(op: Operation, shape: tuple[int, ...]) -> tuple[Dense, Dense]:
    """The scales and the zero points, with as many along each axis as it has blocks."""
    element, counts = op.result.element, [1] * len(shape)
    if "blocks" in op.attrs:
        blocks = op.attrs["blocks"]
        is_by_rows = len(shape) == 2 and not (blocks.get("dimensions") or blocks.get("block_shape"))
        size = blocks.get("block_size", 0)
        require(
            is_by_rows and size > 0 and not shape[1] % size, "its kind of blocks is not supported"
        )
        counts, scales = [shape[0], shape[1] // size], blocks["scales"].array()
        zero_points = blocks["zero_points"].array() if "zero_points" in blocks else np.zeros(1)
    else:
        if isinstance(element, QuantizedType):
            scales, zero_points = map(np.array, element.quantization[2:4])
            axes = element.quantization.blocks
        else:
            details = dict(*op.extra.get(TENSOR_NOTES, ())[:1])
            require("scale" in details, "it has no scale")
            scales, zero_points = details["scale"].array(), details["zero_point"].array()
            axes = ((details.get("quantized_dimension", 0), 1),) if scales.size > 1 else ()
        for axis, size in axes:
            require(0 <= axis < len(shape) and not shape[axis] % size, _MISFIT)
            counts[axis] = shape[axis] // size
    require(scales.size == math.prod(counts) and zero_points.size in (1, scales.size), _MISFIT)
    zero_points = np.broadcast_to(zero_points.ravel(), scales.size)
    return dense(scales.reshape(counts), F32), dense(zero_points.reshape(counts), F32)


def _densified(values: Dense, layout: Any, shape: tuple[int, ...]) -> Dense:
    require(isinstance(layout, Mapping), _UNREADABLE)
    try:
        places = _places(layout, shape)
    except (ValueError, IndexError, KeyError, ZeroDivisionError):
        raise InvalidOp(_UNREADABLE) from None
    require(len(places) <= values.size, _UNREADABLE)

    def scattered(given: Array, places: Array) -> Array:
        whole = np.zeros(math.prod(shape), given.dtype)
        whole[places] = given.ravel()[: len(places)]
        return whole.reshape(shape)

    return derive("densify", scattered, [values, dense(places)], values.element, shape)


def _places(layout: Mapping[str, Any], shape: tuple[int, ...]) -> Array:
    """Where each stored value goes. The levels of the layout are axes of blocks, and within one."""
    levels: Sequence[Mapping[str, Any]] = layout["dim_metadata"]
    order, blocked = list(layout["traversal_order"]), layout.get("block_map", ())
    require(sorted(order) == list(range(len(shape) + len(blocked))), _UNREADABLE)
    sizes, strides = list(shape), [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    for axis in blocked:
        size = levels[order.index(len(sizes))]["dense_size"]
        require(size > 0 and not sizes[axis] % size, _UNREADABLE)
        sizes.append(size)
        strides.append(strides[axis])
        sizes[axis] //= size
        strides[axis] *= size
    places = np.zeros(1, np.int64)
    for axis, level in zip(order, levels, strict=True):
        if "segments" not in level:
            require(level["dense_size"] == sizes[axis], _UNREADABLE)
            places = (places[:, None] + np.arange(sizes[axis]) * strides[axis]).ravel()
            continue
        ends, indices = (level[name].array().astype(np.int64) for name in ("segments", "indices"))
        fits = len(ends) == len(places) + 1 and (ends[0], ends[-1]) == (0, len(indices))
        require(fits and ((indices >= 0) & (indices < sizes[axis])).all(), _UNREADABLE)
        places = places.repeat(np.diff(ends)) + indices * strides[axis]
    return places
