"""Quantized ops that micro lacks or gets wrong."""

import numpy as np

from tflower.dialects import func, tfl
from tflower.dialects.tfl.dialect import stored_as, type_name
from tflower.ir import Module, Operation, TensorType, Value, dense, one_of
from tflower.ir.graph import insert_before
from tflower.ir.types import F32, I8, I32, U8, QuantizedType
from tflower.passes.micro.floats import BOUNDS
from tflower.passes.quantize.parameters import (
    held_by,
    parameters_of,
    quantized_constant,
    stored_constant,
    to_floats,
    to_integers,
    with_parameters,
)
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_TABULATED = (tfl.gelu, tfl.exp, tfl.log, tfl.sqrt)
_CLAMPS = {**BOUNDS, tfl.relu6: (0, 6)}
_LEVELS = np.arange(-128, 128)
_UNSIGNED_OFFSET = 128


def _requantized(x: Value, element: QuantizedType) -> Value:
    if x.element is element:
        return x
    return tfl.quantize(x, qtype=TensorType(element, x.type.shape))


@rules(one_of(*_TABULATED)(), opaque=True)
def look_up_in_a_table(op: Operation, x: Value) -> Replacement:
    """As LiteRT's kernels do. Below their domain, LOG and SQRT give their least result."""
    taken, given = x.element, op.result.element
    if not (isinstance(taken, QuantizedType) and isinstance(given, QuantizedType)):
        return None
    if (stored_as(x), stored_as(op.result)) != ("i8", "i8"):
        return None
    inputs = to_floats(_LEVELS, taken)
    if op.definition in (tfl.log, tfl.sqrt):
        inputs = np.maximum(inputs, 0)
    assert op.definition.semantics.kernel
    with np.errstate(all="ignore"):
        levels = to_integers(op.definition.semantics.kernel(inputs, **op.attrs), given)
    places = tfl.cast(x, element=I32) - int(_LEVELS[0])
    return tfl.gather(stored_constant(dense(levels), given), places)


@rules(one_of(*_CLAMPS)(), opaque=True)
def rescale_and_clamp(op: Operation, x: Value) -> Replacement:
    """Mostly the result's type holds nothing beyond the bounds."""
    element = op.result.element
    if not isinstance(element, QuantizedType) or stored_as(x) not in ("i8", "i16"):
        return None
    clamped, held = _requantized(x, element), held_by(element)
    slack = parameters_of(element)[0] / 2
    low, high = _CLAMPS[op.definition]
    if held.low < low - slack:
        clamped = tfl.maximum(clamped, quantized_constant(dense(low, F32), element))
    if held.high > high + slack:
        clamped = tfl.minimum(clamped, quantized_constant(dense(high, F32), element))
    return clamped


def _signed(element: QuantizedType) -> QuantizedType:
    scale, zero_point = parameters_of(element)
    return with_parameters(I8, scale, zero_point - _UNSIGNED_OFFSET)


@rules(tfl.quantize, opaque=True)
def go_through_i8(op: Operation, x: Value) -> Replacement:
    """It is the only type that ui8 is turned into, or made of."""
    element = op.result.element
    unsigned = [v.element for v in (x, op.result) if type_name(v.element) == "qui8"]
    if not unsigned or "i8" in (stored_as(x), stored_as(op.result)):
        return None
    assert isinstance(unsigned[0], QuantizedType) and isinstance(element, QuantizedType)
    return _requantized(_requantized(x, _signed(unsigned[0])), element)


def is_image_input(x: Value) -> bool:
    """Whether it is an input of bytes that are only cast."""
    casts = [op for op in x.users if op.definition is tfl.cast]
    return x.op is None and x.element is U8 and 0 < len(casts) == len(x.users)


def read_bytes_as_quantized(module: Module) -> None:
    """CAST does not take ui8. With a scale of 1, the same bytes suit other ops."""
    for function in func.entries(module):
        for x in filter(is_image_input, function.regions[0].arguments):
            x.element, x.declared = with_parameters(U8, 1, 0), None
            for cast in list(x.users):
                new = _converted(x, cast.result)
                insert_before(cast, [new])
                cast.result.replace_uses(new)
                cast.erase()


def _converted(levels: Value, like: Value) -> Value:
    if isinstance(like.element, QuantizedType):
        return _requantized(levels, like.element)
    floats = tfl.dequantize(levels)
    if like.element is F32:
        return floats
    whole = tfl.cast(floats, element=I32)  # From here i8 wraps around, and i64 can be left out.
    return whole if like.element is I32 else tfl.cast(whole, element=like.element)
