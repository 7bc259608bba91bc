"""Ops that join tensors, and their inverses."""

import numpy as np

from tflower.dialects.tfl.activation import FUSED, then_activation
from tflower.dialects.tfl.dialect import XNNPACK_RANK, BuiltinOp
from tflower.ir import Operation, Semantics
from tflower.kernels import joining as k

_CONCATENATION = Semantics(
    lambda *values, axis: k.infer_concatenation(values, axis),
    lambda *values, axis: np.concatenate(values, axis),
)


def _concatenation_limit(op: Operation) -> str | None:
    return None if op.attrs["fused_activation_function"] == "NONE" else "applies no activation"


concatenation = BuiltinOp(
    "concatenation",
    "values*",
    then_activation(_CONCATENATION),
    "i1 f32 i32 i64 i8:2 i16:3",
    attributes={"axis": int, **FUSED},
    options="Concatenation",
    max_rank=XNNPACK_RANK,
    limit=_concatenation_limit,
)
pack = BuiltinOp(
    "pack",
    "values*",
    k.PACK,
    "f32 i32 i64 ui8 i8:2 i16:3",
    attributes={"values_count": int, "axis": 0},
    options="Pack",
)
unpack = BuiltinOp(
    "unpack",
    "x",
    k.UNPACK,
    "f32 i32 ui8:2 i8:2 i1:3 i16:4",
    attributes={"num": int, "axis": 0},
    options="Unpack",
)
split = BuiltinOp(
    "split",
    "axis x",
    Semantics(
        lambda axis, x, num_splits: k.infer_split(x, axis, num_splits),
        lambda axis, x, num_splits: k.split(axis, x, num_splits),
    ),
    "f32 ui8 i64 i8:2 i32:3 i16:4",
    attributes={"num_splits": int},
    options="Split",
    max_rank=XNNPACK_RANK,
    data="x",
    i32="axis",
)
split_v = BuiltinOp(
    "split_v",
    "x sizes axis",
    Semantics(
        lambda x, sizes, axis, num_splits: k.infer_split(x, axis, num_splits, sizes), k.split_sizes
    ),
    "f32 i16 i32 i64 ui8 i8:2",
    attributes={"num_splits": int},
    options="SplitV",
    i32="sizes axis",
)
