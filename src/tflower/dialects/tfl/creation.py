"""Ops that make a tensor from a few numbers."""

from tflower.dialects.tfl.data_op import (
    ANY_RANK,
    WHOLE_BYTES,
    DataOp,
    float8,
    rescaling,
    takes_numbers,
)
from tflower.dialects.tfl.dialect import DIALECT
from tflower.dialects.tfl.schemes import MOVES, MOVES_BYTES
from tflower.ir import Dense
from tflower.ir.types import I64
from tflower.kernels import creation as k

pseudo_const = DIALECT.constant.loose_form = DIALECT.declare(
    "pseudo_const", "", k.CONSTANT, value=Dense
)
fill = DataOp(
    "fill",
    "dims value",
    k.FILL,
    "f32 i32 i64 i1:2 string:2 i8:3 i16:3 f16:4",
    also=f"{WHOLE_BYTES} {float8(5)}",
    data="value",
    like_result="value",
    loose=True,
    i32_or_i64="dims",
    rejects=lambda op: rescaling([op.operands[1], op.result]),
    max_rank=ANY_RANK,
    quantized=MOVES,
)
one_hot = DataOp(
    "one_hot",
    "labels depth on off",
    k.ONE_HOT,
    "i1 f32 i8 i32 i64 ui8",
    attributes={"axis": -1},
    options="OneHot",
    data="on",
    like_result="on off",
    loose=True,
    i32="labels depth",
    also_indices=("labels", I64),  # The kernel drops their upper half.
    max_rank=ANY_RANK,
    quantized=MOVES_BYTES,
)
range_ = DataOp(
    "range",
    "start limit delta",
    k.STEPPED_RANGE,
    "f32 i32 i64:2",
    like_result="start limit delta",
    checks=[takes_numbers],
    loose=True,
)
zeros_like = DataOp(
    "zeros_like", "x", k.ZEROS_LIKE, "", also="f32 i32 i64", like_result="x", checks=[takes_numbers]
)
