"""Ops that read a tensor's shape, or rearrange its elements into another."""

from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import with_ranks
from tflower.ir import Array, Inferred, InvalidOp, Operation, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.sizes import differ, product, show_shape
from tflower.ir.types import I32
from tflower.kernels import shape as k
from tflower.kernels.checks import indices, require


def _infer_expand_dims(x: Value, axis: Value) -> Inferred | list[Inferred]:
    """An axis out of range is valid IR, which fails when it is run."""
    (at,) = indices(axis, 1)
    if x.shape is not None and isinstance(at, int) and not -len(x.shape) - 1 <= at <= len(x.shape):
        return x.element, None
    assert k.EXPAND_DIMS.infer
    return k.EXPAND_DIMS.infer(x, axis)


def _broadcast_to(x: Array, shape: Array) -> Any:
    require(shape.ndim == 1, "its shape must be a vector")
    return np.broadcast_to(x, shape.tolist())


def _verify_reshape(op: Operation) -> None:
    before, after = op.operands[0].shape, op.result.shape
    if before is not None and after is not None and differ(product(before), product(after)):
        raise InvalidOp(f"cannot reshape {show_shape(before)} to {show_shape(after)}")


def format_order(length: int, src_format: str, dst_format: str) -> list[int]:
    """Where each entry of a vector in one format comes from. It may lack the batch and channels."""
    is_valid = len(set(src_format)) == len(src_format) and sorted(src_format) == sorted(dst_format)
    require(is_valid, "its formats must be orders of the same axes")
    source, target = (
        [axis for axis in name if length == len(name) or axis not in "NC"]
        for name in (src_format, dst_format)
    )
    require(length == len(source), f"needs {len(src_format)} entries or 2 fewer, not {length}")
    return list(map(source.index, target))


def _infer_vector_permute(x: Value, **formats: str) -> Inferred:
    if x.shape is not None:
        is_pairs = len(x.shape) == 2 and not differ(x.shape[1], 2)
        require(len(x.shape) == 1 or is_pairs, f"needs a vector or a list of pairs, not {x.type}")
        if isinstance(x.shape[0], int):
            format_order(x.shape[0], **formats)
    return x.element, x.shape


def _vector_permute(x: Array, **formats: str) -> Any:
    return x[format_order(len(x), **formats)]


BroadcastArgs = declare("BroadcastArgs", "first second", k.BROADCAST_ARGS)
BroadcastTo = declare(
    "BroadcastTo", "x shape", with_ranks(k.BROADCAST_TO._replace(kernel=_broadcast_to), shape=[1])
)
ExpandDims = declare("ExpandDims", "x axis", k.EXPAND_DIMS._replace(infer=_infer_expand_dims))
DataFormatVecPermute = declare(
    "DataFormatVecPermute",
    "x",
    Semantics(_infer_vector_permute, _vector_permute, size_operands=slice(1)),
    src_format="NHWC",
    dst_format="NCHW",
)
Rank = declare("Rank", "x", k.RANK)
Reshape = declare(
    "Reshape", "x shape", with_ranks(k.RESHAPE._replace(verify=_verify_reshape), shape=[0, 1])
)
ReverseV2 = declare("ReverseV2", "x axes", k.REVERSE)
Shape = declare("Shape", "x", k.SHAPE, out_type=result_element(I32))
Size = declare("Size", "x", k.SIZE, out_type=result_element(I32))
Squeeze = declare("Squeeze", "x", k.SQUEEZE, squeeze_dims=())
Tile = declare("Tile", "x multiples", with_ranks(k.TILE, multiples=[1]))
Transpose = declare("Transpose", "x perm", with_ranks(k.TRANSPOSE, perm=[1]))
