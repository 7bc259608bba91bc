"""Moving blocks of pixels to the batch or the channels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import DIALECT, declare
from tflower.dialects.tf.layout import (
    Layout,
    array_as_nhwc,
    array_from_nhwc,
    as_nhwc,
    declare_with_layout,
    from_nhwc,
)
from tflower.ir import Array, Inferred, OpDef, Semantics, Shape, Value, dense
from tflower.ir.types import I32
from tflower.kernels import image as k
from tflower.kernels.checks import of_rank, require


def _block_op(
    name: str, shape: Callable[[Shape, int], Shape], move: Callable[[Array, int], Array]
) -> OpDef:
    def infer(x: Value, block_size: int, data_format: str) -> Inferred:
        image = as_nhwc(of_rank(x, 4, "input"), data_format)
        return x.element, from_nhwc(shape(image, block_size), data_format)

    def kernel(x: Array, block_size: int, data_format: str) -> Array:
        return array_from_nhwc(move(array_as_nhwc(x, data_format), block_size), data_format)

    return declare_with_layout(name, "x", Semantics(infer, kernel), Layout(), block_size=int)


def _with_square_blocks(name: str, operands: str, general: OpDef) -> OpDef:
    def infer(x: Value, borders: Value, block_size: int) -> Inferred | list[Inferred]:
        of_rank(x, 4, "input")
        require(1 < block_size < 2**31, "has a block size below 2, or beyond 32 bits")
        assert general.semantics.infer
        return general.semantics.infer(
            x, DIALECT.make_constant(dense([block_size] * 2, I32)), borders
        )

    def kernel(x: Array, borders: Array, block_size: int) -> Any:
        assert general.semantics.kernel
        return general.semantics.kernel(x, np.array([block_size] * 2), borders)

    return declare(name, operands, Semantics(infer, kernel), block_size=int)


DepthToSpace = _block_op("DepthToSpace", k.depth_to_space_shape, k.depth_to_space)
SpaceToDepth = _block_op("SpaceToDepth", k.space_to_depth_shape, k.space_to_depth)
SpaceToBatchND = declare("SpaceToBatchND", "x block paddings", k.SPACE_TO_BATCH)
BatchToSpaceND = declare("BatchToSpaceND", "x block crops", k.BATCH_TO_SPACE)
SpaceToBatch = _with_square_blocks("SpaceToBatch", "x paddings", SpaceToBatchND)
BatchToSpace = _with_square_blocks("BatchToSpace", "x crops", BatchToSpaceND)
