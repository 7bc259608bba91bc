"""Ops that add a border."""

from typing import Any

from tflower.dialects.tfl.dialect import (
    ANY_TYPE,
    XNNPACK_RANK,
    BuiltinOp,
    above_rank,
    type_name,
)
from tflower.dialects.tfl.runtime import needs_release
from tflower.dialects.tfl.schemes import MOVES
from tflower.ir import Operation, Semantics, Value
from tflower.ir.types import I32, I64
from tflower.kernels import padding as k
from tflower.kernels.checks import equal_size, of_rank

_HIGHEST_RANK = 5


def _with_table(semantics: Semantics) -> Semantics:
    """The paddings have a row for each axis."""
    infer = semantics.infer
    assert infer

    def infer_checked(x: Value, paddings: Value, *fill: Value, **attrs: Any) -> Any:
        rows, _ = of_rank(paddings, 2, "paddings")
        if x.rank is not None:
            equal_size(x.rank, rows, "the rank of the input and the rows of the paddings")
        for value in fill:
            of_rank(value, 0, "constant")
        return infer(x, paddings, *fill, **attrs)

    return semantics._replace(infer=infer_checked, loose_shape=True)


def _pad_rejection(op: Operation) -> str | None:
    x, paddings = op.operands[:2]
    rank = of_rank(paddings, 2, "paddings")[0] if x.rank is None else x.rank
    is_plain = paddings.element is I32
    is_known = is_plain and paddings.constant is not None
    is_delegated = is_known and type_name(x.element) in ("f32", "qi8", "qui8")
    highest = XNNPACK_RANK if is_delegated and op.definition is pad else _HIGHEST_RANK
    if isinstance(rank, int) and rank > highest:
        return f"does not take a rank above {_HIGHEST_RANK}"
    # An older kernel reads any paddings as i32, and no op version tells the two apart.
    return None if is_plain else needs_release("2.16", f"for {paddings.element} paddings")


def _keeps_channels(op: Operation) -> bool:
    borders = op.operands[1].constant
    return borders is not None and not borders.array()[-1:].any()


_PADS = MOVES._replace(keeps_channels=_keeps_channels)


def _constant_pad(name: str, operands: str, like_result: str) -> BuiltinOp:
    return BuiltinOp(
        name,
        operands,
        _with_table(k.PAD),
        "f32 i32 i64 ui8 i8:2 i16:3 i1:5",
        also="f16 bf16 qui8 qi8:2 qi16:3 f8E4M3FN:6 f8E5M2:6",
        like_result=like_result,
        i32="paddings",
        any_integer="paddings",
        uncast=I64,
        max_rank=_HIGHEST_RANK,
        version=above_rank({4: 4}),
        rejects=_pad_rejection,
        quantized=_PADS._replace(clamps=True),
    )


def _mirror_pad_rejection(op: Operation) -> str | None:
    element = op.operands[1].element
    return None if element in (I32, I64) else f"does not take {element} paddings"


pad = _constant_pad("pad", "x paddings", "x")
padv2 = _constant_pad("padv2", "x paddings fill", "x fill")
mirror_pad = BuiltinOp(
    "mirror_pad",
    "x paddings",
    _with_table(k.MIRROR_PAD),
    "f32 i32 i64 ui8 i8:2 i16:3",
    also=f"{ANY_TYPE} qui8 qi8:2 qi16:3",
    attributes={"mode": str},
    options="MirrorPad",
    like_result="x",
    i32="paddings",
    any_integer="paddings",
    uncast=I64,
    rejects=_mirror_pad_rejection,
    quantized=_PADS,
)
