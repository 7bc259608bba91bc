"""Elementwise arithmetic, comparisons, selection and casts."""

from typing import Any

from tflower.dialects.tfl.activation import FUSED, then_activation
from tflower.dialects.tfl.dialect import DIALECT, BuiltinOp, broadcasts_above
from tflower.ir import Operation, Semantics
from tflower.ir.attributes import result_element
from tflower.kernels import elementwise as k

_ORDERED = "f32 i8:2 i32 i64 ui8"
_CAST_VERSIONS = "i1 f32 i16 i32 i64 ui8 ui32:2 i8:3 ui16:4 f16:5 f64:5 bf16:7"


def _binary(name: str, semantics: Semantics, types: str, rank: int, **more: Any) -> BuiltinOp:
    return BuiltinOp(name, "x y", semantics, types, max_broadcast_rank=rank, **more)


def _arithmetic(name: str, semantics: Semantics, types: str, rank: int, **more: Any) -> BuiltinOp:
    fused = then_activation(semantics)
    return _binary(name, fused, types, rank, attributes=FUSED, options=name.title(), **more)


def _when_broadcasting_above_4(version: int) -> Any:
    return lambda op: version if broadcasts_above(op, 4) else 1


def _cast_limit(op: Operation) -> str | None:
    return None if op.result.element.name in cast.versions else f"does not give {op.result.element}"


abs_ = BuiltinOp("abs", "x", k.ABS, "f32 i32:5")
ceil = BuiltinOp("ceil", "x", k.CEIL, "f32")
cos = BuiltinOp("cos", "x", k.COS, "f32")
exp = BuiltinOp("exp", "x", k.EXP, "f32")
floor = BuiltinOp("floor", "x", k.FLOOR, "f32")
log = BuiltinOp("log", "x", k.LOG, "f32")
logical_not = BuiltinOp("logical_not", "x", k.LOGICAL_NOT, "i1")
neg = BuiltinOp("neg", "x", k.NEG, "f32 i32 i64")
round_ = BuiltinOp("round", "x", k.ROUND, "f32")
rsqrt = BuiltinOp("rsqrt", "x", k.RSQRT, "f32")
sign = BuiltinOp("sign", "x", k.SIGN, "f32 f64 i32:2")
sin = BuiltinOp("sin", "x", k.SIN, "f32")
sqrt = BuiltinOp("sqrt", "x", k.SQRT, "f32")
square = BuiltinOp("square", "x", k.SQUARE, "f32")

add = _arithmetic("add", k.ADD, "f32 i32 i64:4", 6)
sub = _arithmetic("sub", k.SUB, "f32 i32 i64:4", 6, version=_when_broadcasting_above_4(3))
mul = _arithmetic("mul", k.MUL, "f32 i32 i64:5", 6)
div = _arithmetic("div", k.DIV, "f32 i32", 5, version=_when_broadcasting_above_4(2))
# For floats LiteRT floors a quotient in double precision, which is another function.
floor_div = _binary("floor_div", k.FLOOR_DIV, "i32", 4)
floor_mod = _binary("floor_mod", k.FLOOR_MOD, "f32 i32 i64", 4)
pow_ = _binary("pow", k.POW, "f32 i32", 4)
maximum = _binary("maximum", k.MAXIMUM, _ORDERED, 5, version=_when_broadcasting_above_4(3))
minimum = _binary("minimum", k.MINIMUM, _ORDERED, 5, version=_when_broadcasting_above_4(3))
squared_difference = _binary("squared_difference", k.SQUARED_DIFFERENCE, "f32 i32", 4)
logical_and = _binary("logical_and", k.LOGICAL_AND, "i1", 4)
logical_or = _binary("logical_or", k.LOGICAL_OR, "i1", 4)

# LiteRT compares 8-bit integers as quantized values, through scales that these lack.
equal = _binary("equal", k.EQUAL, "i1 f32 i32 i64", 4)
not_equal = _binary("not_equal", k.NOT_EQUAL, "i1 f32 i32 i64", 4)
less = _binary("less", k.LESS, "f32 i32 i64", 4)
less_equal = _binary("less_equal", k.LESS_EQUAL, "f32 i32 i64", 4)
greater = _binary("greater", k.GREATER, "f32 i32 i64", 4)
greater_equal = _binary("greater_equal", k.GREATER_EQUAL, "f32 i32 i64", 4)

select_v2 = BuiltinOp(
    "select_v2",
    "condition x y",
    k.SELECT,
    "i1 f32 i8 i16 i32 i64 ui8",
    data="x",
    max_broadcast_rank=5,
)
cast: BuiltinOp = BuiltinOp(
    "cast",
    "x",
    Semantics(
        lambda x, element: (element, x.shape), k.cast, elementwise=True, size_operands=slice(1)
    ),
    _CAST_VERSIONS,
    attributes={"element": result_element()},
    version=lambda op: cast.versions[op.result.element.name],
    limit=_cast_limit,
)

DIALECT.operators = {"+": add, "-": sub, "*": mul, "/": div, "negate": neg}
