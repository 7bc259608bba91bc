"""Elementwise arithmetic, comparisons, selection and casts."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tflower.dialects.tfl.activation import FUSED, activation_limit, then_activation, unary
from tflower.dialects.tfl.broadcasting import broadcast_rejection
from tflower.dialects.tfl.dialect import (
    ANY_TYPE,
    DIALECT,
    EVERY_TYPE,
    BuiltinOp,
    broadcasts_above,
    first_problem,
    has_no_nan,
    omitted_if,
    type_name,
)
from tflower.dialects.tfl.schemes import (
    KEEPS_ORDER,
    MOVES,
    SHIFTED,
    TABLE_STRIDE,
    Scheme,
    always,
    gains_at_most,
    scale_of,
    unusable,
    width_of,
)
from tflower.ir import Array, ElementType, Inferred, Operation, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.sizes import compatible, product, show_shape
from tflower.ir.types import BOOL, QuantizedType
from tflower.kernels import elementwise as k
from tflower.kernels.checks import FLOATS, INTEGERS, REALS, only_for, require, same_element

_INEXACT = FLOATS + "c"
_NUMBERS = REALS + "c"
_BITS = "i8 i16 i32 ui8 ui16 ui32"
_QUANTIZED = "qi8 qui8 qi16"
_CAST_VERSIONS = "i1 f32 i16 i32 i64 ui8 ui32:2 i8:3 ui16:4 f16:5 f64:5 bf16:7 complex<f32>"
_SELECTED = "i1 f32 i8 i16 i32 i64 ui8"
_ALSO_SELECTED = f"{ANY_TYPE} {_QUANTIZED} f8E4M3FN f8E5M2"
# The vectorised 8-bit kernels wrap around if a result, before it is clipped, outgrows 16 bits.
_ADDS = Scheme(
    keeps_channels=always,
    attributes={16: {"pot_scale_int16": False}},
    finest=gains_at_most(127, 2**13, sum),
)
_MULTIPLIES = Scheme(finest=gains_at_most(0.5, 0.99, math.prod))
_ROOT = Scheme(fails_below_zero=True)
_IGNORES_SCALES = unusable("ignores scales")
_WIDEST_EXPONENT = 128
_COMPARED_STEP = 1 / 256
"""The kernels round what they compare to multiples of this, but for the orderings in 16 bits."""


def _unlike_operands(op: Operation) -> str | None:
    if op.operands[-1].element is op.operands[-2].element:
        return None
    names = dict.fromkeys(type_name(operand.element) for operand in op.operands[-2:])
    return None if len(names) == 1 else f"does not take {' with '.join(names)}"


def _binary(name: str, semantics: Semantics, types: str, rank: int, **more: Any) -> BuiltinOp:
    rejects = first_problem(_unlike_operands, broadcast_rejection)
    return BuiltinOp(
        name, "x y", semantics, types, max_broadcast_rank=rank, rejects=rejects, **more
    )


def _closed(
    name: str, semantics: Semantics, types: str, rank: int, also: str, **more: Any
) -> BuiltinOp:
    """A binary op whose result has the type of its operands."""
    return _binary(name, semantics, types, rank, also=also, like_result="x y", **more)


def _arithmetic(
    name: str, semantics: Semantics, types: str, rank: int, rescales: bool = False, **more: Any
) -> BuiltinOp:
    compute = semantics.kernel
    assert compute
    attributes: dict[str, Any] = dict(FUSED)
    if rescales:  # The attribute picks one of two ways to rescale qi16.
        attributes["pot_scale_int16"] = omitted_if(True)
        semantics = semantics._replace(kernel=lambda x, y, pot_scale_int16: compute(x, y))
    return _binary(
        name,
        then_activation(only_for(_NUMBERS, semantics)),
        types,
        rank,
        attributes=attributes,
        options=name.title(),
        limit=activation_limit,
        **more,
    )


def _is_zero(x: Value) -> bool:
    return x.constant is not None and not _steps_of(x).any()


def _steps_of(x: Value) -> Array:
    assert x.constant is not None and isinstance(x.element, QuantizedType)
    return np.asarray(x.constant.array().astype(int) - x.element.quantization.zero_points[0])


def _unlike_scales(op: Operation) -> str | None:
    x, y = op.operands
    fits = x.element is y.element or _is_zero(x) or _is_zero(y)
    return None if fits else "needs operands of one scale, or a constant 0"


def _resolution_limit(op: Operation) -> str | None:
    operands = [x for x in op.operands if not _is_zero(x)]
    for x in operands:
        if scale_of(x) >= 1:
            return "is wrong for steps of 1 or more"
        steps = np.ones(1) if x.constant is None else abs(_steps_of(x))
        if steps[steps > 0].min() * scale_of(x) <= _COMPARED_STEP / 2:
            return f"cannot tell apart values within {_COMPARED_STEP:.2g} of each other"
    return None


def _ordering_limit(op: Operation) -> str | None:
    """The 16-bit kernels compare the stored integers."""
    return _unlike_scales(op) if width_of(op.operands[0]) == 16 else _resolution_limit(op)


_EQUATES = Scheme(widths=(8,), limit=first_problem(_unlike_scales, _resolution_limit))


def _comparison(
    name: str, semantics: Semantics, types: str, also: str, scheme: Scheme = _EQUATES
) -> BuiltinOp:
    also = f"f16 qui8 qi8:2 {also}"
    return _binary(name, semantics, types, 4, also=also, quantized=scheme)


def _ordering(name: str, semantics: Semantics, also: str) -> BuiltinOp:
    scheme = Scheme(limit=_ordering_limit, since={} if "qi16:" in also else {16: "2.21"})
    return _comparison(name, only_for(REALS, semantics), "f32 i32 i64", also, scheme)


def _extreme(name: str, semantics: Semantics) -> BuiltinOp:
    types, also = "f32 i8:2 i16:4 i32 i64 ui8", "f16 bf16 qui8 qi8:2 qi16:4"
    version = _when_broadcasting_above_4(3)
    return _closed(
        name,
        only_for(REALS + "b", semantics),
        types,
        5,
        also,
        version=version,
        quantized=KEEPS_ORDER._replace(clamps=True),
    )


def _when_broadcasting_above_4(version: int) -> Callable[[Operation], int]:
    return lambda op: version if broadcasts_above(op, 4) else 1


def _rescales_freely(op: Operation) -> bool:
    return not op.attrs["pot_scale_int16"] and type_name(op.result.element) == "qi16"


def _sub_version(op: Operation) -> int:
    return 5 if _rescales_freely(op) else 3 if broadcasts_above(op, 4) else 1


def _mul_version(op: Operation) -> int:
    elements = [value.element for value in (*op.operands, op.result)]
    scales = [e.quantization.scales[0] for e in elements if isinstance(e, QuantizedType)]
    return 3 if len(scales) == 3 and scales[0] * scales[1] >= scales[2] else 1


def _coarsest_for_rsqrt(scales: Sequence[float], bits: int) -> float:
    """It ends at the result for a quarter of the least input that the kernel resolves: a step in 8
    bits, and 128 in the table for 16. One row of zeros would otherwise wipe out a layer norm.
    """
    resolved, steps = (scales[0], 255) if bits == 8 else (scales[0] * TABLE_STRIDE, 32767)
    return 1 / math.sqrt(resolved / 4) / steps


def _finest_for_log(scales: Sequence[float], bits: int) -> float:
    """The 16-bit kernel wraps around if its table's entry for 0 is half the type's range below the
    next one. That entry lies at about three quarters of the way down.
    """
    return (3 * math.log(scales[0] * TABLE_STRIDE) + 2) / 32767 if bits == 16 else 0


def _exp_limit(op: Operation) -> str | None:
    """In a coarser table, the correction of each entry for the curve soon outweighs it."""
    (x,) = op.operands
    is_coarse = width_of(x) == 16 and scale_of(x) * TABLE_STRIDE * 256 > _WIDEST_EXPONENT
    return (
        f"is wrong in 16 bits if its input goes beyond ±{_WIDEST_EXPONENT}" if is_coarse else None
    )


def _floor_divide(x: Array, y: Array) -> Any:
    """For floats LiteRT floors a quotient in double precision, unlike TensorFlow."""
    assert k.FLOOR_DIV.kernel
    if x.dtype.kind not in FLOATS:
        return k.FLOOR_DIV.kernel(x, y)
    require((y != 0).all(), "divides by zero")
    return np.floor(x.astype(float) / y.astype(float))


def _fits_select(condition: Any, x: Any, y: Any) -> bool:
    """Takes shapes. The condition may also be a scalar, or choose whole rows."""
    if all(shape is None or product(shape) == 1 for shape in (condition, x, y)):
        return True
    wanted = (None, None) if x is None else (x, x[:1])
    return compatible(x, y) and any(compatible(condition, shape) for shape in (*wanted, ()))


def _infer_select(condition: Value, x: Value, y: Value) -> Inferred:
    require(condition.element is BOOL, "its condition must be boolean")
    return same_element(x, y), y.shape if x.shape is None else x.shape


def _select(condition: Array, x: Array, y: Array) -> Any:
    require(_fits_select(condition.shape, x.shape, y.shape), "its inputs' shapes do not fit")
    rows = condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim))
    return np.where(rows, x, y).reshape(x.shape)


def _select_rejects(op: Operation) -> str | None:
    shapes = [operand.shape for operand in op.operands]
    fits = _fits_select(*shapes)
    return None if fits else f"does not broadcast {', '.join(map(show_shape, shapes))}"


def _infer_cast(x: Value, element: ElementType) -> Inferred:
    for side in (x.element, element):
        require(side.is_number or side.is_opaque, f"cannot cast {x.element} to {element}")
    return element, x.shape


def _cast_limit(op: Operation) -> str | None:
    return None if op.result.element.name in cast.versions else f"does not give {op.result.element}"


def _cast_rejects(op: Operation) -> str | None:
    known = type_name(op.result.element) in cast.kernel_versions
    return None if known else f"does not give {op.result.element}"


abs_ = unary(
    "abs",
    only_for(REALS, k.ABS),
    "f32 i16:4 i32:5",
    "f16 qi8:2 qi16:3",
    quantized=Scheme(keeps_channels=always, finest=SHIFTED),
)
ceil = unary("ceil", only_for(REALS, k.CEIL), "f32", "f16")
cos = unary("cos", only_for(_INEXACT, k.COS), "f32", "f16:2")
exp = unary(
    "exp",
    only_for(_INEXACT, k.EXP),
    "f32",
    "f16 qi8:2 qi16:2",
    quantized=Scheme(limit=_exp_limit),
)
floor = unary("floor", only_for(REALS, k.FLOOR), "f32", "f16 bf16")
log = unary(
    "log",
    only_for(_INEXACT, k.LOG),
    "f32",
    "f16 qi8:2 qi16:2",
    quantized=Scheme(finest=_finest_for_log, right_from={16: TABLE_STRIDE}, accurate_from={8: 1}),
)
logical_not = unary("logical_not", only_for("b", k.LOGICAL_NOT), "i1", "")
neg = unary(
    "neg",
    only_for(_NUMBERS, k.NEG),
    "f32 i32 i64",
    "f16 bf16 i8 i16 qi8 qi16",
    quantized=_IGNORES_SCALES,
)
round_ = unary("round", only_for(REALS, k.ROUND), "f32", "f16 bf16")
rsqrt = unary(
    "rsqrt",
    only_for(_INEXACT, k.RSQRT),
    "f32",
    "f16 qi8:2 qi16:3",
    quantized=_ROOT._replace(coarsest=_coarsest_for_rsqrt, accurate_from={16: TABLE_STRIDE}),
)
sign = unary("sign", only_for(REALS, k.SIGN), "f32 f64 i32:2", "")
sin = unary("sin", only_for(_INEXACT, k.SIN), "f32", "f16:2")
sqrt = unary("sqrt", only_for(_INEXACT, k.SQRT), "f32", "f16 qi8:2 qi16:2", quantized=_ROOT)
square = unary("square", only_for(_NUMBERS, k.SQUARE), "f32", "f16")

# For these three, the type of the result decides: see `broadcasting`.
add = _arithmetic(
    "add",
    k.ADD,
    "f32 i16:5 i32 i64:4",
    6,
    rescales=True,
    also=f"{EVERY_TYPE} qi8:2 f16:6",
    version=lambda op: 3 if _rescales_freely(op) else 1,
    quantized=_ADDS,
)
sub = _arithmetic(
    "sub",
    k.SUB,
    "f32 i32 i64:4",
    6,
    rescales=True,
    also=f"{EVERY_TYPE} qi8:2",
    version=_sub_version,
    quantized=_ADDS,
)
mul = _arithmetic(
    "mul",
    k.MUL,
    "f32 i16:7 i32 i64:5 ui32:7 complex<f32>:6",
    6,
    also=f"{EVERY_TYPE} qi8:2 qi16:4 f16:8",
    version=_mul_version,
    quantized=_MULTIPLIES,
)
div = _arithmetic(
    "div",
    k.DIV,
    "f32 i32",
    5,
    also=f"f16 {_QUANTIZED}",
    like_result="x y",
    version=_when_broadcasting_above_4(2),
    quantized=unusable("ends the run if a divisor rounds to 0"),
)
floor_div = _closed(
    "floor_div",
    only_for(REALS, k.FLOOR_DIV._replace(kernel=_floor_divide)),
    "i8:3 i16:3 i32",
    4,
    "f32:2 qi8:3 qi16:3",
    quantized=_IGNORES_SCALES,
)
floor_mod = _closed(
    "floor_mod",
    only_for(REALS, k.FLOOR_MOD),
    "f32 i8:2 i16:2 i32 i64",
    4,
    "qi8:2 qi16:2",
    quantized=_IGNORES_SCALES,
)
pow_ = _closed("pow", only_for(_NUMBERS, k.POW), "f32 i32", 4, "")
maximum = _extreme("maximum", k.MAXIMUM._replace(is_foldable=has_no_nan))
minimum = _extreme("minimum", k.MINIMUM._replace(is_foldable=has_no_nan))
squared_difference = _closed(
    "squared_difference",
    only_for(_NUMBERS, k.SQUARED_DIFFERENCE),
    "f32 i32",
    4,
    "f16 qi8:2",
    quantized=Scheme(widths=(8,), finest=lambda scales, _: max(scales) ** 2 / 2**11),
)
logical_and = _closed("logical_and", only_for("b", k.LOGICAL_AND), "i1", 4, "")
logical_or = _closed("logical_or", only_for("b", k.LOGICAL_OR), "i1", 4, "")
bitwise_xor = _closed("bitwise_xor", only_for(INTEGERS, k.BITWISE_XOR), _BITS, 4, _QUANTIZED)
right_shift = _closed("right_shift", only_for(INTEGERS, k.RIGHT_SHIFT), _BITS, 4, _QUANTIZED)
atan2 = BuiltinOp(
    "atan2",
    "y x",
    only_for(FLOATS, k.ATAN2),
    "f32 f64",
    also="f16 bf16",
    like_result="y x",
    max_broadcast_rank=0,
    rejects=broadcast_rejection,
)
add_n = BuiltinOp(
    "add_n",
    "first others*",
    only_for(_NUMBERS, k.ADD_N),
    "f32 i32",
    like_result="first others",
    rejects=lambda op: None if len(op.operands) > 1 else "needs two inputs or more",
)

# LiteRT compares 8-bit integers as quantized values, through scales that these lack.
equal = _comparison("equal", k.EQUAL, "i1 f32 i16:4 i32 i64 string:3", "qi16:5")
not_equal = _comparison("not_equal", k.NOT_EQUAL, "i1 f32 i32 i64 string:3", "qi16:4")
less = _ordering("less", k.LESS, "bf16 i16:3 qi16:3")
less_equal = _ordering("less_equal", k.LESS_EQUAL, "i16 qi16")
greater = _ordering("greater", k.GREATER, "bf16 i16 qi16")
greater_equal = _ordering("greater_equal", k.GREATER_EQUAL, "i16:3 qi16:3")

select = BuiltinOp(
    "select",
    "condition x y",
    Semantics(_infer_select, _select, loose_shape=True),
    _SELECTED,
    also=f"{_ALSO_SELECTED} ui32:4",
    data="x",
    like_result="x y",
    version=lambda op: 3 if (op.result.rank or 0) > 4 else 1,
    rejects=_select_rejects,
    quantized=MOVES,
)
select_v2 = BuiltinOp(
    "select_v2",
    "condition x y",
    k.SELECT,
    _SELECTED,
    also=f"{_ALSO_SELECTED} ui32:2",
    data="x",
    like_result="x y",
    max_broadcast_rank=5,
    rejects=broadcast_rejection,
    quantized=MOVES,
)
# Its options would only repeat the types of its tensors, and no kernel reads them.
cast: BuiltinOp = BuiltinOp(
    "cast",
    "x",
    Semantics(_infer_cast, k.saturating_cast, elementwise=True, size_operands=slice(1)),
    _CAST_VERSIONS,
    also="qui8 qi16 qi8:3 i4:6 qi4:6 i2:8 qi2:8 ui4:8 qui4:8 f8E4M3FN:9 f8E5M2:9",
    attributes={"element": result_element()},
    version=lambda op: cast.kernel_versions.get(type_name(op.result.element), 1),
    limit=_cast_limit,
    rejects=_cast_rejects,
    quantized=Scheme(counts=True),
)
bitcast = BuiltinOp(
    "bitcast",
    "input",
    k.BITCAST,
    f"f16 bf16 f32 f64 i64 ui64 complex<f32> complex<f64> {_BITS}",
    also=EVERY_TYPE,
    attributes={"element": result_element()},
)

DIALECT.operators = {"+": add, "-": sub, "*": mul, "/": div, "negate": neg}
