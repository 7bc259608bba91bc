"""Ops that work on each element alone. None of them broadcasts, but for a few scalar operands."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.dialect import DIALECT, declare
from tflower.dialects.stablehlo.numbers import arithmetic
from tflower.ir import Array, ElementType, Inferred, InvalidOp, OpDef, Semantics, Shape, Value
from tflower.ir.attributes import result_element
from tflower.ir.types import BOOL, Kind
from tflower.kernels import activation
from tflower.kernels import elementwise as k
from tflower.kernels.checks import equal_shape, one_of_choices, require, same_element
from tflower.kernels.complex import COMPLEX, IMAG, PARTS, REAL, WHOLES

FLOATS = (Kind.FLOAT,)
INEXACT = (Kind.FLOAT, Kind.COMPLEX)
_NUMBERS = (Kind.INTEGER, *INEXACT)
_BITS = (Kind.BOOL, Kind.INTEGER)
_ALL = (Kind.BOOL, *_NUMBERS)

_DIRECTIONS = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
}
_COMPARE_TYPES = {
    **dict.fromkeys("bu", ("UNSIGNED",)),
    **dict.fromkeys("fV", ("FLOAT", "TOTALORDER")),
    "i": ("SIGNED",),
    "c": ("FLOAT",),
}
"""For each kind of numpy dtype."""


def on_elements(
    kinds: tuple[Kind, ...],
    semantics: Semantics,
    result: Callable[[ElementType], ElementType] = lambda element: element,
) -> Semantics:
    def infer(*values: Value) -> Inferred:
        element = same_element(*values)
        if element.kind not in kinds and not element.is_opaque:
            raise InvalidOp(f"is not defined for {element}")
        return result(element), equal_shape(value.shape for value in values)

    return arithmetic(semantics._replace(infer=infer))


def _signed(element: ElementType) -> ElementType:
    require(element.dtype.kind != "u", f"is not defined for {element}")
    return element


def _part(element: ElementType) -> ElementType:
    return PARTS.get(element, element)


def _whole(part: ElementType) -> ElementType:
    require(part in WHOLES, f"makes complex numbers of f32 or f64, not of {part}")
    return WHOLES[part]


def _remainder(x: Array, y: Array) -> Any:
    require(x.dtype.kind not in "iu" or y.all(), "divides an integer by zero")
    return np.fmod(x, y)


def _power(x: Array, y: Array) -> Any:
    if x.dtype.kind != "i":
        return np.power(x, y)
    return np.where((y < 0) & (np.abs(x) != 1), 0, np.power(x, np.where(y < 0, y & 1, y)))


def _sign(x: Array) -> Any:
    return np.where(x == 0, x, np.sign(x))  # A zero keeps its own.


def _convert(x: Array, element: ElementType) -> Any:
    """As on XLA, a float out of an integer's range gives the nearer end, and NaN gives 0."""
    if element.is_integer and x.dtype.kind in "fVc":
        x = np.where(np.isnan(x.real), 0, x.real.astype(float))
    return k.saturating_cast(x, element)


def _round_away(x: Array) -> Any:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _infer_compare(x: Value, y: Value, comparison_direction: str, compare_type: str) -> Inferred:
    one_of_choices(comparison_direction, _DIRECTIONS, "comparison_direction")
    kinds = ("NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED")
    one_of_choices(compare_type, kinds, "compare_type")
    same_element(x, y)
    return BOOL, equal_shape([x.shape, y.shape])


def total_order(x: Array) -> Array:
    bits = x.view(f"i{x.itemsize}")
    return np.where(bits < 0, ~(bits & np.iinfo(bits.dtype).max), bits)


def _compare(x: Array, y: Array, comparison_direction: str, compare_type: str) -> Any:
    if compare_type not in ("NOTYPE", *_COMPARE_TYPES.get(x.dtype.kind, ())):
        raise InvalidOp(f"cannot compare {x.dtype} as {compare_type}")
    if compare_type == "TOTALORDER":
        x, y = total_order(x), total_order(y)
    return _DIRECTIONS[comparison_direction](x, y)


def _shape_with_scalars(tensors: list[Value], maybe_scalars: list[Value]) -> Shape | None:
    return equal_shape(x.shape for x in tensors + [x for x in maybe_scalars if x.shape != ()])


def _infer_select(condition: Value, x: Value, y: Value) -> Inferred:
    require(condition.element is BOOL, f"its condition must be boolean, not {condition.element}")
    return same_element(x, y), _shape_with_scalars([x, y], [condition])


def _infer_clamp(low: Value, x: Value, high: Value) -> Inferred:
    return same_element(x, low, high), _shape_with_scalars([x], [low, high])


def _clamp(low: Array, x: Array, high: Array) -> Any:
    return np.minimum(np.maximum(x, low), high)


def _unary(name: str, kinds: tuple[Kind, ...], semantics: Semantics) -> OpDef:
    return declare(name, "x", on_elements(kinds, semantics))


def _binary(name: str, kinds: tuple[Kind, ...], semantics: Semantics) -> OpDef:
    return declare(name, "x y", on_elements(kinds, semantics))


abs_ = declare("abs", "x", on_elements(_NUMBERS, k.ABS, lambda e: _part(_signed(e))))
real = declare("real", "x", on_elements(INEXACT, REAL, _part))
imag = declare("imag", "x", on_elements(INEXACT, IMAG, _part))
complex_ = declare("complex", "x y", on_elements(FLOATS, COMPLEX, _whole))
is_finite = declare("is_finite", "x", on_elements(FLOATS, k.IS_FINITE, lambda _: BOOL))

cbrt = _unary("cbrt", INEXACT, k.unary(np.cbrt))
ceil = _unary("ceil", FLOATS, k.CEIL)
cosine = _unary("cosine", INEXACT, k.COS)
exponential = _unary("exponential", INEXACT, k.EXP)
exponential_minus_one = _unary("exponential_minus_one", INEXACT, k.EXPM1)
floor = _unary("floor", FLOATS, k.FLOOR)
log = _unary("log", INEXACT, k.LOG)
log_plus_one = _unary("log_plus_one", INEXACT, k.LOG1P)
logistic = _unary("logistic", INEXACT, activation.SIGMOID)
negate = _unary("negate", _NUMBERS, k.NEG)
not_ = _unary("not", _BITS, k.unary(np.invert))
round_nearest_afz = _unary("round_nearest_afz", FLOATS, k.unary(_round_away))
round_nearest_even = _unary("round_nearest_even", FLOATS, k.ROUND)
rsqrt = _unary("rsqrt", INEXACT, k.RSQRT)
sign = declare("sign", "x", on_elements(_NUMBERS, k.unary(_sign), _signed))
sine = _unary("sine", INEXACT, k.SIN)
sqrt = _unary("sqrt", INEXACT, k.SQRT)
tan = _unary("tan", INEXACT, k.unary(np.tan))
tanh = _unary("tanh", INEXACT, activation.TANH)

add = _binary("add", _ALL, k.ADD)
atan2 = _binary("atan2", INEXACT, k.ATAN2)
subtract = _binary("subtract", _NUMBERS, k.SUB)
multiply = _binary("multiply", _ALL, k.MUL)
divide = _binary("divide", _NUMBERS, k.DIV)
remainder = _binary("remainder", _NUMBERS, k.DIV._replace(kernel=_remainder))
power = _binary("power", _NUMBERS, k.binary(_power))
maximum = _binary("maximum", _ALL, k.MAXIMUM)
minimum = _binary("minimum", _ALL, k.MINIMUM)
and_ = _binary("and", _BITS, k.binary(np.bitwise_and, commutative=True))
or_ = _binary("or", _BITS, k.binary(np.bitwise_or, commutative=True))
xor = _binary("xor", _BITS, k.BITWISE_XOR)

compare = declare(
    "compare",
    "x y",
    arithmetic(Semantics(_infer_compare, _compare, elementwise=True)),
    comparison_direction=str,
    compare_type="NOTYPE",
)
select = declare("select", "condition x y", k.SELECT._replace(infer=_infer_select))
clamp = declare(
    "clamp",
    "low x high",
    arithmetic(Semantics(_infer_clamp, _clamp, elementwise=True)),
)
convert = declare(
    "convert",
    "x",
    arithmetic(
        Semantics(
            lambda x, element: (element, x.shape),
            _convert,
            elementwise=True,
            size_operands=slice(1),
        ),
        narrow_too=True,
    ),
    element=result_element(),
)

DIALECT.operators = {"+": add, "-": subtract, "*": multiply, "/": divide, "negate": negate}
