"""Ops that select some of a tensor's elements."""

from typing import Any

from tflower.dialects.tfl.data_op import ANY_RANK, WHOLE_BYTES, DataOp, float8
from tflower.dialects.tfl.dialect import above_rank
from tflower.dialects.tfl.schemes import MOVES
from tflower.ir import UNKNOWN, Array, Effect, Inferred, InvalidOp, Operation, Semantics, Value
from tflower.ir.sizes import ceil_div
from tflower.ir.types import F32, I16, I64, STRING
from tflower.kernels import slicing as k
from tflower.kernels.checks import require, wrap_axis


def _verify_slice(op: Operation) -> None:
    """Inference checks these too, but only against an input of known rank."""
    for name, bound, least in zip(("begin", "size"), op.operands[1:], (0, -1), strict=True):
        for place, entry in enumerate(bound.entries() or ()):
            if isinstance(entry, int) and entry < least:
                raise InvalidOp(f"its {name}[{place}] is {entry}, but must be at least {least}")


def _infer_strided_slice(
    x: Value, begin: Value, end: Value, strides: Value, offset: bool, **masks: int
) -> Inferred:
    """With `offset`, `end` counts from `begin`, and with `strides` alone gives the sizes."""
    element, shape = k.infer_strided_slice(x, begin, end, strides, **masks)
    if not offset or shape is None:
        return element, shape
    lengths, paces = end.ints(), strides.ints()
    if any(masks.values()) or not lengths or not paces or len(lengths) != len(shape):
        return element, (UNKNOWN,) * len(shape)
    return element, tuple(
        ceil_div(length, pace) if length >= 0 and pace > 0 else UNKNOWN
        for length, pace in zip(lengths, paces, strict=True)
    )


def _strided_slice(
    x: Array, begin: Array, end: Array, strides: Array, offset: bool, **masks: int
) -> Any:
    """Declines the forms in which LiteRT's kernel departs from Python's slices."""
    require(not masks["new_axis_mask"] >> len(begin), "has a new axis beyond its indices")
    for place, (start, pace) in enumerate(zip(begin, strides, strict=True)):
        if masks["shrink_axis_mask"] >> place & 1:
            is_masked = start != 0 and masks["begin_mask"] >> place & 1
            require(pace > 0 and not is_masked, "shrinks an axis with a mask or a negative stride")
    if offset:
        plain = not any(masks.values()) and len(begin) == x.ndim
        require(plain and min(*begin, *end, *strides) >= 0, "has an offset that is not plain")
        end = begin.astype(I64.dtype) + end
        require((end <= x.shape).all(), "has an offset beyond its input")
    return k.strided_slice(x, begin, end, strides, **masks)


def _strided_slice_version(op: Operation) -> int:
    if op.attrs["offset"]:
        return 8
    if op.attrs["ellipsis_mask"] or op.attrs["new_axis_mask"]:
        return 6
    return above_rank({4: 4})(op)


def _strided_slice_limit(op: Operation) -> str | None:
    x, begin, end, strides = op.operands
    attrs, stops = op.attrs, end.ints() or ()
    has_constants = all(bound.constant is not None for bound in (begin, end, strides))
    is_plain = not (attrs["ellipsis_mask"] or attrs["new_axis_mask"] or attrs["shrink_axis_mask"])
    is_delegated = x.element is F32 and has_constants and is_plain and len(stops) == x.rank
    if not is_delegated or attrs["offset"] or set(strides.ints() or ()) != {1}:
        return None
    at_zero = (stop == 0 and not attrs["end_mask"] >> axis & 1 for axis, stop in enumerate(stops))
    return "takes an end of 0 for the end of the axis on XNNPACK" if any(at_zero) else None


def _takes_whole_rows(op: Operation) -> bool:
    before, after = op.operands[0].shape, op.result.shape
    return bool(before and after and isinstance(before[-1], int) and before[-1] == after[-1])


def _steps_through_whole_rows(op: Operation) -> bool:
    x, *_, strides = op.operands
    paces, attrs = strides.ints(), op.attrs
    if not (paces and x.rank) or attrs["ellipsis_mask"] or attrs["new_axis_mask"]:
        return False
    is_dropped = attrs["shrink_axis_mask"] >> (x.rank - 1)
    return paces[-1] == 1 and not is_dropped and _takes_whole_rows(op)


def _verify_gather(op: Operation) -> None:
    params = op.operands[0]
    if params.rank is not None:
        wrap_axis(op.attrs["axis"], params.rank)
        if params.element is STRING and params.rank != 1:
            raise InvalidOp(f"takes strings only as a vector, not as {params.type}")


def _gather_version(op: Operation) -> int:
    if op.operands[1].element is I16:
        return 6
    return 5 if op.attrs["batch_dims"] else 1


def _gather_nd_limit(op: Operation) -> str | None:
    return "does not take empty indices" if 0 in (op.operands[1].shape or ()) else None


slice_ = DataOp(
    "slice",
    "x begin size",
    k.SLICE,
    "i1 f32 i32 i64 ui8 i8:2 string:3 i16:4 ui32:6",
    also=f"{WHOLE_BYTES} i4:7 f16:8",
    like_result="x",
    checks=[_verify_slice],
    i32="begin size",
    also_indices=("begin size", I64),  # The kernel reads both as the type of `begin`.
    uncast=I64,
    max_rank=5,
    version=above_rank({4: 5}),
    quantized=MOVES._replace(keeps_channels=_takes_whole_rows),
)
strided_slice = DataOp(
    "strided_slice",
    "x begin end strides",
    k.STRIDED_SLICE._replace(infer=_infer_strided_slice, kernel=_strided_slice),
    "f32 i16 i32 i64 ui8 i8:2 i1:3 string:5 ui32:7",
    also=WHOLE_BYTES,
    attributes={**k.MASKS, "offset": False},
    options="StridedSlice",
    like_result="x",
    loose=True,
    i32="begin end strides",
    max_rank=5,
    version=_strided_slice_version,
    limit=_strided_slice_limit,
    quantized=MOVES._replace(keeps_channels=_steps_through_whole_rows),
)
gather = DataOp(
    "gather",
    "params positions",
    Semantics(k.infer_gather, k.gather, effects=Effect.MAY_FAIL),
    "f16 bf16 f32 i32 i64 ui8 string i8:2 i1:3 i16:4",
    also=f"i4:7 {float8(8)}",
    attributes={"axis": 0, "batch_dims": 0},
    options="Gather",
    like_result="params",
    checks=[_verify_gather],
    i32_or_i64="positions",
    also_indices=("positions", I16),
    uncast=I16,
    version=_gather_version,
    max_rank=ANY_RANK,
    quantized=MOVES,
)
gather_nd = DataOp(
    "gather_nd",
    "params positions",
    k.GATHER_ND,
    "f16 bf16 f32 i8 i32 i64 ui8 string:2 i16:3 i1:5",
    also=float8(6),
    like_result="params",
    loose=True,
    i32_or_i64="positions",
    also_indices=("positions", I16),
    uncast=I16,
    version=lambda op: 4 if op.operands[1].element is I16 else 1,
    limit=_gather_nd_limit,
    max_rank=ANY_RANK,
    quantized=MOVES,
)
