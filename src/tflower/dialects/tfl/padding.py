"""Ops that add a border."""

from tflower.dialects.tfl.dialect import BuiltinOp, above_rank
from tflower.kernels import padding as k


def _constant_pad(name: str, operands: str) -> BuiltinOp:
    return BuiltinOp(
        name,
        operands,
        k.PAD,
        "f32 i32 i64 i1:5",
        i32="paddings",
        max_rank=5,
        version=above_rank({4: 4}),
    )


pad = _constant_pad("pad", "x paddings")
padv2 = _constant_pad("padv2", "x paddings fill")
mirror_pad = BuiltinOp(
    "mirror_pad",
    "x paddings",
    k.MIRROR_PAD,
    "f32 i32 i64 ui8 i8:2 i16:3",
    attributes={"mode": str},
    options="MirrorPad",
    i32="paddings",
)
