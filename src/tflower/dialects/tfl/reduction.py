"""Ops that combine the elements along axes."""

from tflower.dialects.tfl.dialect import XNNPACK_RANK, BuiltinOp
from tflower.ir import Operation, Semantics
from tflower.ir.attributes import result_element
from tflower.ir.types import I32, I64
from tflower.kernels import reduction as k


def _reducer(name: str, semantics: Semantics, types: str) -> BuiltinOp:
    return BuiltinOp(
        name,
        "x axes",
        semantics,
        types,
        attributes={"keep_dims": False},
        options="Reducer",
        i32="axes",
        max_rank=XNNPACK_RANK,
    )


def _position_limit(op: Operation) -> str | None:
    return None if op.result.element in (I32, I64) else f"does not give {op.result.element}"


def _position(name: str, semantics: Semantics, options: str) -> BuiltinOp:
    return BuiltinOp(
        name,
        "x axis",
        semantics,
        "f32 i32 ui8 i8:2 i1:3",
        attributes={"output_type": result_element(I64)},
        options=options,
        i32="axis",
        limit=_position_limit,
    )


mean = _reducer("mean", k.MEAN, "f32 i32 i64")
reduce_all = _reducer("reduce_all", k.ALL, "i1")
reduce_any = _reducer("reduce_any", k.ANY, "i1")
reduce_max = _reducer("reduce_max", k.MAX, "f32 i32 i64")
reduce_min = _reducer("reduce_min", k.MIN, "f32 i32 i64")
reduce_prod = _reducer("reduce_prod", k.PROD, "f32 i32 i64")
sum_ = _reducer("sum", k.SUM, "f32 i32 i64")
arg_max = _position("arg_max", k.ARG_MAX, "ArgMax")
arg_min = _position("arg_min", k.ARG_MIN, "ArgMin")
cumsum = BuiltinOp(
    "cumsum",
    "x axis",
    k.CUMSUM,
    "f32 i32 i64",
    attributes={"exclusive": False, "reverse": False},
    options="Cumsum",
    i32="axis",
)
