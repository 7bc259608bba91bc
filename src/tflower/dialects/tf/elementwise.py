"""Elementwise arithmetic, comparisons, selection and casts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import DIALECT, declare
from tflower.dialects.tf.layout import Layout, channel_axis, declare_with_layout
from tflower.dialects.tf.type_checks import (
    declare_inexact,
    declare_numeric,
    declare_real,
    without_reference,
)
from tflower.ir import Array, ElementType, Inferred, InvalidOp, Operation, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.types import BF16, BOOL, C64, C128, F16, F32, F64, STRING, Kind, element_of
from tflower.kernels import elementwise as k
from tflower.kernels.checks import equal_shape, equal_size, of_rank, require, same_element

_TRUNCATED_BITS = {(F64, F32): 29, (F64, F16): 42, (F32, F16): 13, (F32, BF16): 16}


def _equality(semantics: Semantics, of_unlike_shapes: bool) -> Semantics:
    def infer(x: Value, y: Value, incompatible_shape_error: bool) -> Inferred:
        same_element(x, y)
        try:
            return BOOL, k.infer_broadcast(x, y)[1]
        except InvalidOp:
            if incompatible_shape_error:
                raise
            return BOOL, None

    def kernel(x: Array, y: Array, incompatible_shape_error: bool) -> Any:
        assert semantics.kernel
        try:
            return semantics.kernel(x, y)
        except ValueError:
            if incompatible_shape_error:
                raise
            return of_unlike_shapes

    return semantics._replace(infer=infer, kernel=kernel)


def _verify_booleans(op: Operation) -> None:
    element = op.operands[0].element
    require(element is BOOL or element.is_opaque, f"takes booleans, not {element}")


def _infer_bias_add(x: Value, bias: Value, data_format: str) -> Inferred:
    (length,) = of_rank(bias, 1, "bias")
    if x.shape is not None:
        channels = x.shape[channel_axis(data_format, len(x.shape))]
        equal_size(channels, length, "the channels and the length of the bias")
    return same_element(x, bias), x.shape


def _bias_add(x: Array, bias: Array, data_format: str) -> Any:
    axis = channel_axis(data_format, x.ndim)
    return x + bias.reshape(x.shape[axis], *[1] * (x.ndim - 1 - axis))


def _infer_select(condition: Value, x: Value, y: Value) -> Inferred:
    """The condition is a scalar, picks rows, or has the shape of the others."""
    require(condition.element is BOOL, "its condition must be boolean")
    shape = equal_shape([x.shape, y.shape])
    if condition.shape and shape is not None:
        equal_shape([condition.shape, shape[:1] if condition.rank == 1 else shape])
    return same_element(x, y), shape


def _select(condition: Array, x: Array, y: Array) -> Array:
    equal_shape([x.shape, y.shape, condition.shape + x.shape[condition.ndim :]])
    return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


def _zero_where_x_is(function: Callable[[Array, Array], Any]) -> Semantics:
    return k.binary(lambda x, y: np.where(x == 0, 0, function(x, y)))


def _infer_alike(x: Value, y: Value) -> Inferred:
    return same_element(x, y), equal_shape([x.shape, y.shape])


def _infer_cross(a: Value, b: Value) -> Inferred:
    element, shape = _infer_alike(a, b)
    if shape is None:
        return element, None
    require(shape, "its inputs must not be scalars")
    return element, (*shape[:-1], equal_size(shape[-1], 3, "its last size and that of a vector"))


def truncated_bits(source: ElementType, target: ElementType) -> int:
    """The low bits that a truncating cast clears first. TensorFlow rounds all the other pairs."""
    narrows = source.kind is Kind.COMPLEX and (target.is_float or (source, target) == (C128, C64))
    require(not narrows, "truncating casts of complex numbers are not supported")
    return _TRUNCATED_BITS.get((source, target), 0)


def _verify_cast(op: Operation) -> None:
    source, target = without_reference(op.operands[0].element), op.attrs["DstT"]
    if (source is STRING) != (target is STRING):
        raise InvalidOp(f"cannot cast {source} to {target}")


def _cast(x: Array, DstT: ElementType, Truncate: bool) -> Any:
    if Truncate and x.dtype != object and (count := truncated_bits(element_of(x.dtype), DstT)):
        cleared = np.asarray(x.view(f"i{x.itemsize}") >> count << count)
        x = np.where(np.isnan(x), x, cleared.view(x.dtype))
    return k.cast(x, DstT)


Abs = declare_numeric("Abs", "x", k.ABS)
Ceil = declare_numeric("Ceil", "x", k.CEIL)
Cos = declare_numeric("Cos", "x", k.COS)
Erf = declare_numeric("Erf", "x", k.ERF)
Erfc = declare_numeric("Erfc", "x", k.ERFC)
Exp = declare_numeric("Exp", "x", k.EXP)
Expm1 = declare_numeric("Expm1", "x", k.EXPM1)
Floor = declare_numeric("Floor", "x", k.FLOOR)
IsFinite = declare_numeric("IsFinite", "x", k.IS_FINITE)
IsInf = declare_real("IsInf", "x", k.predicate(np.isinf))
IsNan = declare_real("IsNan", "x", k.predicate(np.isnan))
Log = declare_numeric("Log", "x", k.LOG)
Log1p = declare_numeric("Log1p", "x", k.LOG1P)
LogicalNot = declare("LogicalNot", "x", k.LOGICAL_NOT._replace(verify=_verify_booleans))
Neg = declare_numeric("Neg", "x", k.NEG)
Reciprocal = declare_numeric("Reciprocal", "x", k.unary(np.reciprocal))
Inv = declare_inexact("Inv", "x", k.unary(np.reciprocal))
Rint = declare_real("Rint", "x", k.ROUND)
Round = declare_numeric("Round", "x", k.ROUND)
Rsqrt = declare_numeric("Rsqrt", "x", k.RSQRT)
Sign = declare_numeric("Sign", "x", k.SIGN)
Sin = declare_numeric("Sin", "x", k.SIN)
Sqrt = declare_numeric("Sqrt", "x", k.SQRT)
Square = declare_numeric("Square", "x", k.SQUARE)

Add = declare("Add", "x y", k.ADD)
AddV2 = declare_numeric("AddV2", "x y", k.ADD)
Sub = declare_numeric("Sub", "x y", k.SUB)
Mul = declare_numeric("Mul", "x y", k.MUL)
Div = declare_numeric("Div", "x y", k.DIV)
RealDiv = declare_numeric("RealDiv", "x y", k.DIV)
DivNoNan = declare_numeric("DivNoNan", "x y", k.binary(lambda x, y: np.where(y == 0, 0, x / y)))
FloorDiv = declare_numeric("FloorDiv", "x y", k.FLOOR_DIV)
FloorMod = declare_numeric("FloorMod", "x y", k.FLOOR_MOD)
TruncateDiv = declare_numeric("TruncateDiv", "x y", k.TRUNCATE_DIV)
TruncateMod = declare_numeric("TruncateMod", "x y", k.TRUNCATE_MOD)
Mod = declare_numeric("Mod", "x y", k.TRUNCATE_MOD)
MulNoNan = declare_inexact("MulNoNan", "x y", k.binary(lambda x, y: np.where(y == 0, 0, x * y)))
Xdivy = declare_inexact("Xdivy", "x y", _zero_where_x_is(lambda x, y: x / y))
Xlogy = declare_inexact("Xlogy", "x y", _zero_where_x_is(lambda x, y: x * np.log(y)))
Xlog1py = declare_inexact("Xlog1py", "x y", _zero_where_x_is(lambda x, y: x * np.log1p(y)))
Atan2 = declare_real("Atan2", "y x", k.ATAN2)
Pow = declare_numeric("Pow", "x y", k.POW)
Maximum = declare_numeric("Maximum", "x y", k.MAXIMUM)
Minimum = declare_numeric("Minimum", "x y", k.MINIMUM)
SquaredDifference = declare_numeric("SquaredDifference", "x y", k.SQUARED_DIFFERENCE)
LogicalAnd = declare("LogicalAnd", "x y", k.LOGICAL_AND._replace(verify=_verify_booleans))
LogicalOr = declare("LogicalOr", "x y", k.LOGICAL_OR._replace(verify=_verify_booleans))

Equal = declare("Equal", "x y", _equality(k.EQUAL, False), incompatible_shape_error=True)
NotEqual = declare("NotEqual", "x y", _equality(k.NOT_EQUAL, True), incompatible_shape_error=True)
Less = declare_numeric("Less", "x y", k.LESS)
LessEqual = declare_numeric("LessEqual", "x y", k.LESS_EQUAL)
Greater = declare_numeric("Greater", "x y", k.GREATER)
GreaterEqual = declare_numeric("GreaterEqual", "x y", k.GREATER_EQUAL)
ApproximateEqual = declare_numeric(
    "ApproximateEqual",
    "x y",
    Semantics(
        lambda x, y, tolerance: (BOOL, _infer_alike(x, y)[1]),
        lambda x, y, tolerance: np.abs(x - y) <= np.asarray(tolerance, x.real.dtype),
    ),
    tolerance=1e-5,
)

Cross = declare_numeric("Cross", "a b", Semantics(_infer_cross, np.cross))
AddN = declare("AddN", "terms*", k.ADD_N)
BiasAdd = declare_with_layout(
    "BiasAdd",
    "x bias",
    Semantics(_infer_bias_add, _bias_add),
    Layout(fastest=lambda *_: "NHWC", is_pointwise=True, any_rank=True),
)
ClipByValue = declare_numeric(
    "ClipByValue", "x low high", k.binary(lambda x, low, high: np.maximum(np.minimum(x, high), low))
)
Select = declare("Select", "condition x y", Semantics(_infer_select, _select))
SelectV2 = declare("SelectV2", "condition x y", k.SELECT)
Cast = declare(
    "Cast",
    "x",
    Semantics(
        lambda x, DstT, **_: (DstT, x.shape),
        _cast,
        verify=_verify_cast,
        elementwise=True,
        size_operands=slice(1),
    ),
    DstT=result_element(),
    Truncate=False,
)

DIALECT.operators = {"+": AddV2, "-": Sub, "*": Mul, "/": RealDiv, "negate": Neg}
