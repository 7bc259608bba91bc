"""Resizing, and moving blocks of pixels to the batch or the channels."""

from collections.abc import Callable

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.layout import (
    Layout,
    array_as_nhwc,
    array_from_nhwc,
    as_nhwc,
    declare_with_layout,
    from_nhwc,
)
from tflower.ir import Array, Inferred, OpDef, Semantics, Shape, Value
from tflower.ir.types import F32
from tflower.kernels import image as k
from tflower.kernels.checks import of_rank


def _block_op(
    name: str, shape: Callable[[Shape, int], Shape], move: Callable[[Array, int], Array]
) -> OpDef:
    def infer(x: Value, block_size: int, data_format: str) -> Inferred:
        image = as_nhwc(of_rank(x, 4, "input"), data_format)
        return x.element, from_nhwc(shape(image, block_size), data_format)

    def kernel(x: Array, block_size: int, data_format: str) -> Array:
        return array_from_nhwc(move(array_as_nhwc(x, data_format), block_size), data_format)

    return declare_with_layout(name, "x", Semantics(infer, kernel), Layout(), block_size=int)


ResizeBilinear = declare(
    "ResizeBilinear",
    "x size",
    Semantics(lambda x, size, **how: (F32, k.infer_resize(x, size, **how)[1]), k.resize_bilinear),
    align_corners=False,
    half_pixel_centers=False,
)
ResizeNearestNeighbor = declare(
    "ResizeNearestNeighbor",
    "x size",
    k.RESIZE_NEAREST,
    align_corners=False,
    half_pixel_centers=False,
)
DepthToSpace = _block_op("DepthToSpace", k.depth_to_space_shape, k.depth_to_space)
SpaceToDepth = _block_op("SpaceToDepth", k.space_to_depth_shape, k.space_to_depth)
SpaceToBatchND = declare("SpaceToBatchND", "x block paddings", k.SPACE_TO_BATCH)
BatchToSpaceND = declare("BatchToSpaceND", "x block crops", k.BATCH_TO_SPACE)
