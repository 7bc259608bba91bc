"""Ops that select some of a tensor's elements."""

from tflower.dialects.tfl.dialect import BuiltinOp, above_rank
from tflower.ir import Effect, Operation, Semantics
from tflower.kernels import slicing as k


def _strided_slice_version(op: Operation) -> int:
    if op.attrs["ellipsis_mask"] or op.attrs["new_axis_mask"]:
        return 6
    return above_rank({4: 4})(op)


def _gather_nd_limit(op: Operation) -> str | None:
    return "does not take empty indices" if 0 in (op.operands[1].shape or ()) else None


slice_ = BuiltinOp(
    "slice",
    "x begin size",
    k.SLICE,
    "i1 f32 i32 i64 ui8 i8:2 i16:4",
    i32="begin size",
    max_rank=5,
    version=above_rank({4: 5}),
)
strided_slice = BuiltinOp(
    "strided_slice",
    "x begin end strides",
    k.STRIDED_SLICE,
    "f32 i16 i32 i64 ui8 i8:2 i1:3",
    attributes=k.MASKS,
    options="StridedSlice",
    i32="begin end strides",
    max_rank=5,
    version=_strided_slice_version,
)
gather = BuiltinOp(
    "gather",
    "params positions",
    Semantics(k.infer_gather, k.gather, effects=Effect.MAY_FAIL),
    "f32 i32 i64 ui8 i8:2 i1:3 i16:4",
    attributes={"axis": 0, "batch_dims": 0},
    options="Gather",
    i32_or_i64="positions",
    version=lambda op: 5 if op.attrs["batch_dims"] else 1,
)
gather_nd = BuiltinOp(
    "gather_nd",
    "params positions",
    k.GATHER_ND,
    "f32 i8 i32 i64 ui8 i16:3 i1:5",
    i32_or_i64="positions",
    limit=_gather_nd_limit,
)
