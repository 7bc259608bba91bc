"""Ops that read a tensor's shape, or rearrange its elements into another."""

from tflower.dialects.tfl.dialect import ANY_TYPE, BuiltinOp, above_rank
from tflower.ir import Operation
from tflower.ir.attributes import result_element
from tflower.ir.types import I32
from tflower.kernels import shape as k


def _reshape_limit(op: Operation) -> str | None:
    return None if op.operands[1].rank == 1 else "needs a vector for the shape"


def _reverse_limit(op: Operation) -> str | None:
    return None if op.operands[1].shape == (1,) else "takes one axis at a time"


def _transpose_limit(op: Operation) -> str | None:
    return None if op.operands[0].rank else "writes no result for a scalar"


broadcast_args = BuiltinOp(
    "broadcast_args", "first second", k.BROADCAST_ARGS, "i32 i64", i32_or_i64="first second"
)
broadcast_to = BuiltinOp(
    "broadcast_to",
    "x shape",
    k.BROADCAST_TO,
    "i1:2 f32:2 i32:2 i64:2 ui8:2 i8:3 i16:3",
    i32_or_i64="shape",
)
expand_dims = BuiltinOp("expand_dims", "x axis", k.EXPAND_DIMS, ANY_TYPE, i32="axis")
reshape = BuiltinOp("reshape", "x shape", k.RESHAPE, ANY_TYPE, i32="shape", limit=_reshape_limit)
reverse_v2 = BuiltinOp(
    "reverse_v2",
    "x axes",
    k.REVERSE,
    "f32 i16 i32 i64 ui8 i1:2 i8:3",
    i32="axes",
    limit=_reverse_limit,
)
shape = BuiltinOp(
    "shape", "x", k.SHAPE, ANY_TYPE, attributes={"out_type": result_element(I32)}, options="Shape"
)
squeeze = BuiltinOp(
    "squeeze", "x", k.SQUEEZE, ANY_TYPE, attributes={"squeeze_dims": ()}, options="Squeeze"
)
tile = BuiltinOp("tile", "x multiples", k.TILE, "i1 f32 i32 i64 ui8 i8:3", i32_or_i64="multiples")
transpose = BuiltinOp(
    "transpose",
    "x perm",
    k.TRANSPOSE,
    "f32 i32 i64 ui8 i8:2 i1:3 i16:5",
    i32="perm",
    version=above_rank({4: 4, 5: 6, 6: 8}),
    limit=_transpose_limit,
)
