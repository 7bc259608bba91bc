"""Ops that make a tensor from a few numbers."""

from tflower.dialects.tfl.dialect import DIALECT, BuiltinOp
from tflower.ir import Dense
from tflower.kernels import creation as k

pseudo_const = DIALECT.loose_constant = DIALECT.declare("pseudo_const", "", k.CONSTANT, value=Dense)
fill = BuiltinOp(
    "fill",
    "dims value",
    k.FILL,
    "f32 i32 i64 i1:2 i8:3 i16:3 f16:4",
    data="value",
    i32_or_i64="dims",
)
one_hot = BuiltinOp(
    "one_hot",
    "labels depth on off",
    k.ONE_HOT,
    "i1 f32 i8 i32 i64 ui8",
    attributes={"axis": -1},
    options="OneHot",
    data="on",
    i32="labels depth",  # The kernel takes i64 labels too, but drops their upper half.
)
range_ = BuiltinOp("range", "start limit delta", k.RANGE, "f32 i32 i64:2")
