"""Resizing, and moving blocks of pixels to the batch or the channels."""

from collections.abc import Callable

from tflower.dialects.tfl.dialect import BuiltinOp
from tflower.ir import Array, Inferred, Operation, Semantics, Shape, Value
from tflower.kernels import image as k
from tflower.kernels.checks import of_rank

_SAMPLING = {"align_corners": False, "half_pixel_centers": False}


def _depth_op(
    name: str, options: str, shape: Callable[[Shape, int], Shape], move: Callable[..., Array]
) -> BuiltinOp:
    def infer(x: Value, block_size: int) -> Inferred:
        return x.element, shape(of_rank(x, 4, "input"), block_size)

    types = "f32 i32 i64 ui8 i8:2"
    return BuiltinOp(
        name, "x", Semantics(infer, move), types, attributes={"block_size": int}, options=options
    )


def _batch_op_limit(op: Operation) -> str | None:
    x, block, _ = op.operands
    fits = x.rank in (3, 4) and block.shape == (x.rank - 2,)
    return None if fits else "takes rank 3 or 4, with a block size for each spatial axis"


def _batch_op(name: str, semantics: Semantics) -> BuiltinOp:
    return BuiltinOp(
        name,
        "x block borders",
        semantics,
        "f32 i32 i64",
        i32="block borders",
        version=lambda op: 1 if op.operands[0].rank == 4 else 3,
        limit=_batch_op_limit,
    )


resize_bilinear = BuiltinOp(
    "resize_bilinear",
    "x size",
    Semantics(k.infer_resize, k.resize_bilinear),
    "f32",
    attributes=_SAMPLING,
    options="ResizeBilinear",
    i32="size",
    version=lambda op: 3 if op.attrs["half_pixel_centers"] else 1,
)
# The 8-bit kernels find the nearest pixel in fixed point, and miss it when enlarging a lot.
resize_nearest_neighbor = BuiltinOp(
    "resize_nearest_neighbor",
    "x size",
    k.RESIZE_NEAREST,
    "f32 i16:4",
    attributes=_SAMPLING,
    options="ResizeNearestNeighbor",
    i32="size",
    version=lambda op: 3 if any(op.attrs.values()) else 1,
)
depth_to_space = _depth_op(
    "depth_to_space", "DepthToSpace", k.depth_to_space_shape, k.depth_to_space
)
space_to_depth = _depth_op(
    "space_to_depth", "SpaceToDepth", k.space_to_depth_shape, k.space_to_depth
)
batch_to_space_nd = _batch_op("batch_to_space_nd", k.BATCH_TO_SPACE)
space_to_batch_nd = _batch_op("space_to_batch_nd", k.SPACE_TO_BATCH)
