"""Resizing, and moving blocks of pixels to the batch or the channels."""

from collections.abc import Callable

import numpy as np

from tflower.dialects.tfl.dialect import ANY_TYPE, BuiltinOp
from tflower.dialects.tfl.schemes import AVERAGES, KEEPS_ORDER, MOVES_BYTES, width_of
from tflower.ir import Array, Inferred, Operation, Semantics, Shape, Value
from tflower.ir.sizes import compatible
from tflower.kernels import image as k
from tflower.kernels import resizing
from tflower.kernels.checks import FLOATS, of_rank, only_for
from tflower.kernels.toolkit import on_arrays

_SAMPLING = {"align_corners": False, "half_pixel_centers": False}
_MOST_DRIFT = 1 / 8
"""In pixels of the input."""


def _depth_op(
    name: str,
    options: str,
    shape: Callable[[Shape, int], Shape],
    move: Callable[..., Array],
    also: str = "",
) -> BuiltinOp:
    def infer(x: Value, block_size: int) -> Inferred:
        sizes = of_rank(x, 4, "input")
        return x.element, sizes if block_size == 1 else shape(sizes, block_size)

    return BuiltinOp(
        name,
        "x",
        Semantics(infer, move, loose_shape=True),
        "f32 i32 i64 ui8 i8:2",
        also=f"qui8 qi8:2 {also}",
        attributes={"block_size": int},
        options=options,
        like_result="x",
        quantized=MOVES_BYTES,
    )


def _batch_op_limit(op: Operation) -> str | None:
    x, block, _ = op.operands
    fits = x.rank in (3, 4) and block.shape == (x.rank - 2,)
    return None if fits else "takes rank 3 or 4, with a block size for each spatial axis"


def _batch_op_rejection(op: Operation) -> str | None:
    x, block, borders = op.operands
    if block.rank not in (1, None) or borders.rank not in (2, None):
        return "takes a vector of block sizes, and a matrix of borders"
    fits = x.rank is None or (x.rank in (3, 4) and compatible(block.shape, (x.rank - 2,)))
    return None if fits else _batch_op_limit(op)


def _batch_op(name: str, semantics: Semantics) -> BuiltinOp:
    return BuiltinOp(
        name,
        "x block borders",
        semantics._replace(loose_shape=True),
        "f32 i32 i64 ui8 i8:2",
        also=f"{ANY_TYPE} qui8 qi8:2 i16:4 qi16:4",
        like_result="x",
        i32="block borders",
        version=lambda op: 3 if op.operands[0].rank == 3 else 1,
        limit=_batch_op_limit,
        rejects=_batch_op_rejection,
        quantized=KEEPS_ORDER,
    )


def _infer_bilinear(x: Value, size: Value, **attrs: bool) -> Inferred:
    of_rank(size, 1, "size")
    return resizing.infer_resize(x, size, **attrs)


def _infer_nearest(x: Value, size: Value, **_: bool) -> Inferred:
    """Here the two ways of sampling may be combined."""
    return _infer_bilinear(x, size, **_SAMPLING)


def _resized_sizes(op: Operation) -> list[tuple[int, int]]:
    """The height and the width before and after, as far as they are known."""
    before, after = ((x.shape or ())[1:3] for x in (op.operands[0], op.result))
    pairs = zip(before, after, strict=False)
    return [(old, new) for old, new in pairs if isinstance(old, int) and isinstance(new, int)]


def _drift_limit(op: Operation) -> str | None:
    """The kernel steps through its input in 1024ths of a pixel."""
    ends = int(op.attrs["align_corners"])
    for old, new in _resized_sizes(op):
        step = (old - ends) / max(new - ends, 1)
        if (drift := abs(round(step * 1024) / 1024 - step) * (new - 1)) > _MOST_DRIFT:
            return f"would be off by {drift:.2f} of a pixel from size {old} to {new}"
    return None


def _nearest_limit(op: Operation) -> str | None:
    if width_of(op.result) == 8 and not any(op.attrs.values()):
        for old, new in _resized_sizes(op):
            places = np.arange(new)
            taken = np.minimum(places * ((old << 16) // max(new, 1) + 1) >> 16, old - 1)
            if (taken != places * old // max(new, 1)).any():
                return f"would miss the nearest pixel from size {old} to {new}"
    return None


resize_bilinear = BuiltinOp(
    "resize_bilinear",
    "x size",
    only_for(FLOATS, Semantics(_infer_bilinear, on_arrays(resizing.bilinear), loose_shape=True)),
    "f32",
    also="ui8 qui8 i8:2 qi8:2 i16:4 qi16:4",
    like_result="x",
    attributes=_SAMPLING,
    options="ResizeBilinear",
    i32="size",
    version=lambda op: 3 if op.attrs["half_pixel_centers"] else 1,
    quantized=AVERAGES._replace(limit=_drift_limit),
)
# The 8-bit kernels find the nearest pixel in fixed point, and miss it when enlarging a lot.
resize_nearest_neighbor = BuiltinOp(
    "resize_nearest_neighbor",
    "x size",
    Semantics(_infer_nearest, on_arrays(resizing.nearest), loose_shape=True),
    "f32 i16:4",
    also="i1 f16 bf16 i32 ui8 ui16 ui32 qui8 i8:2 qi8:2 qi16:4",
    like_result="x",
    attributes=_SAMPLING,
    options="ResizeNearestNeighbor",
    i32="size",
    version=lambda op: 3 if any(op.attrs.values()) else 1,
    quantized=KEEPS_ORDER._replace(limit=_nearest_limit),
)
depth_to_space = _depth_op(
    "depth_to_space", "DepthToSpace", k.depth_to_space_shape, k.depth_to_space, also="f16"
)
space_to_depth = _depth_op(
    "space_to_depth", "SpaceToDepth", k.space_to_depth_shape, k.space_to_depth
)
batch_to_space_nd = _batch_op("batch_to_space_nd", k.BATCH_TO_SPACE)
space_to_batch_nd = _batch_op("space_to_batch_nd", k.SPACE_TO_BATCH)
