"""Ops that combine the elements along axes."""

from collections.abc import Mapping, Sequence
from typing import Any

from tflower.dialects.tfl.data_op import ANY_RANK, DataOp, giving, rescaling, takes_numbers
from tflower.dialects.tfl.dialect import XNNPACK_RANK, has_no_nan
from tflower.dialects.tfl.schemes import (
    MOVES,
    ONLY_8_BITS,
    SHIFTED,
    Scheme,
    spares_channels,
    sum_limit,
    unusable,
    width_of,
)
from tflower.ir import Array, Inferred, Operand, Operation, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.sizes import UNKNOWN, Size, product
from tflower.ir.types import F32, I32, I64
from tflower.kernels import reduction as k

_LONGEST_ROW = 8192


class _Reducer(DataOp):
    """Where `keep_dims` has no default, text must give it. A builder still may leave it out."""

    def build(
        self,
        operands: Sequence[Operand],
        attrs: Mapping[str, Any] | None = None,
        *more: Any,
        **named: Any,
    ) -> Operation:
        return super().build(operands, {"keep_dims": False, **(attrs or {})}, *more, **named)


def _taking_scalars(semantics: Semantics) -> Semantics:
    """LiteRT gives a scalar back, whatever the axes."""
    infer, kernel = semantics.infer, semantics.kernel
    assert infer and kernel

    def infer_any(x: Value, axes: Value, keep_dims: bool) -> Inferred | list[Inferred]:
        return (x.element, ()) if x.shape == () else infer(x, axes, keep_dims)

    def reduce_any_rank(x: Array, axes: Array, keep_dims: bool) -> Any:
        return kernel(x, axes, keep_dims) if x.ndim else x

    return semantics._replace(infer=infer_any, kernel=reduce_any_rank)


def _scalar_limit(op: Operation) -> str | None:
    x, axes = op.operands
    fails = x.shape == () and x.element is F32 and axes.ints() not in (None, (), (0,))
    return "fails on XNNPACK for other axes of a scalar than 0" if fails else None


def _reducer(
    name: str, semantics: Semantics, types: str, keep_dims: Any = bool, **rest: Any
) -> DataOp:
    return _Reducer(
        name,
        "x axes",
        _taking_scalars(semantics),
        types,
        attributes={"keep_dims": keep_dims},
        options="Reducer",
        like_result="x",
        checks=[takes_numbers],
        i32="axes",
        max_rank=XNNPACK_RANK,
        limit=_scalar_limit,
        **rest,
    )


def _keeps_channels(op: Operation) -> bool:
    x, axes = op.operands
    return spares_channels(x, axes.ints())


def reduced_count(x: Value, axes: Sequence[int] | None) -> Size:
    """How many elements make one of the result, at most."""
    if not x.shape:
        return UNKNOWN
    rank = len(x.shape)
    places = range(rank) if axes is None else {axis % rank for axis in axes}
    return product([x.shape[place] for place in places])


def sums_long_rows(x: Value, axes: Sequence[int] | None) -> bool:
    """Whether it may add up more adjacent 8-bit elements than XNNPACK's 16-bit lanes hold.

    XNNPACK has another kernel if the last axis stays, and none for axes that are not constant.
    """
    if not (x.shape and axes):
        return x.shape is None and bool(axes)
    first = len(x.shape)
    places = {axis % first for axis in axes}
    if first - 1 not in places:
        return False
    while first and (first - 1 in places or x.shape[first - 1] == 1):
        first -= 1
    count = product(x.shape[first:])
    return not isinstance(count, int) or count > _LONGEST_ROW


def _sum_limit(op: Operation) -> str | None:
    x, axes = op.operands
    if width_of(x) == 8 and sums_long_rows(x, axes.ints()):
        return f"could overflow on XNNPACK in rows of more than {_LONGEST_ROW} elements"
    return sum_limit(x, reduced_count(x, axes.ints()))


_ADDS_UP = Scheme(keeps_channels=_keeps_channels, limit=_sum_limit, finest=SHIFTED)


def _extreme(name: str, semantics: Semantics) -> DataOp:
    return _reducer(
        name,
        semantics._replace(is_foldable=has_no_nan),
        "f32 i32 i64",
        also="f16 ui8 i8:2 i16:3",
        loose=True,
        rejects=lambda op: rescaling([op.operands[0], op.result]),
        quantized=MOVES._replace(keeps_channels=_keeps_channels),
    )


def _position(name: str, semantics: Semantics, options: str) -> DataOp:
    return DataOp(
        name,
        "x axis",
        semantics._replace(is_foldable=has_no_nan),
        "f32 i32 ui8 i8:2 i1:3",
        attributes={"output_type": result_element(I64)},
        options=options,
        checks=[takes_numbers],
        loose=True,
        i32="axis",
        also_indices=("axis", I64),
        rejects=giving(I32, I64),
        max_rank=ANY_RANK,
        quantized=ONLY_8_BITS,
    )


# Only XNNPACK reduces f16.
mean = _reducer("mean", k.MEAN, "f32 i32 i64", also="f16 qui8 qi8:2 qi16:3", quantized=_ADDS_UP)
reduce_all = _reducer("reduce_all", k.ALL, "i1", keep_dims=False, loose=True)
reduce_any = _reducer("reduce_any", k.ANY, "i1", keep_dims=False, loose=True)
reduce_max = _extreme("reduce_max", k.MAX)
reduce_min = _extreme("reduce_min", k.MIN)
reduce_prod = _reducer(
    "reduce_prod",
    k.PROD,
    "f32 i32 i64",
    also="ui8 i8:2 i16:2",
    loose=True,
    quantized=unusable("rounds after each factor, and may lose the product"),
)
sum_ = _reducer(
    "sum",
    k.SUM,
    "f32 i32 i64",
    also="f16 qui8 qi8:2 qi16",
    loose=True,
    quantized=_ADDS_UP._replace(since={8: "2.14", 16: "2.21"}),
)
arg_max = _position("arg_max", k.ARG_MAX, "ArgMax")
arg_min = _position("arg_min", k.ARG_MIN, "ArgMin")
cumsum = DataOp(
    "cumsum",
    "x axis",
    k.CUMSUM,
    "f32 i32 i64",
    attributes={"exclusive": False, "reverse": False},
    options="Cumsum",
    like_result="x",
    checks=[takes_numbers],
    i32="axis",
    max_rank=ANY_RANK,
)
