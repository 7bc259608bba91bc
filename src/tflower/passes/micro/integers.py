"""Plain integers and booleans, of which micro's kernels take few. Every rule here is exact."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Dense, ElementType, OpDef, Operand, Operation, Val, Value, one_of
from tflower.ir.types import BOOL, F32, I8, I16, I32, I64, U8, U16
from tflower.passes.constants import as_i32
from tflower.passes.micro.building import along, as_result, folded, reduced, rows
from tflower.passes.micro.kernels import KERNELS
from tflower.passes.micro.limits import axes_of
from tflower.passes.micro.target import takes
from tflower.passes.tfl.rebuilding import fixed_sizes
from tflower.rewrite import Replacement, RuleSet

narrowing = RuleSet(tfl.DIALECT)
"""No kernel casts to or from i64. These move such casts on, until they meet and cancel."""
casting_bytes = RuleSet(tfl.DIALECT)
"""Only an input of ui8 can be cast, so this moves the cast toward it."""
rules = RuleSet(tfl.DIALECT)
through_floats = RuleSet(tfl.DIALECT)
"""They wait until the model is quantized, which would round these floats."""

_EXACT_IN_FLOAT = 2**24
_HALF_WORD = 2**16
_SHORT = (BOOL, I8, U8, I16, U16)

_MOVING = [
    op for op in KERNELS if isinstance(op, tfl.BuiltinOp) and op.quantized and op.quantized.selects
]
"""Each element of their results is one of an operand."""
_COMPARING = (tfl.equal, tfl.not_equal, tfl.less, tfl.less_equal, tfl.greater, tfl.greater_equal)
_ORDERING = (tfl.maximum, tfl.minimum, tfl.reduce_max, tfl.reduce_min)
_REARRANGING = [op for op in _MOVING if op not in (*_ORDERING, tfl.max_pool_2d)]
_ARITHMETIC = (
    *(tfl.add, tfl.sub, tfl.mul, tfl.div, tfl.floor_div, tfl.floor_mod, tfl.squared_difference),
    *(tfl.neg, tfl.abs_, tfl.square, tfl.sum_, tfl.reduce_prod),
)
_DATA = frozenset("x y params values value update fill".split())
"""The names of the operands whose elements these ops take. The others are indices or sizes."""
_FOLDS: dict[OpDef, OpDef] = {
    tfl.sum_: tfl.add,
    tfl.reduce_max: tfl.maximum,
    tfl.reduce_min: tfl.minimum,
}
_SIMPLER: dict[OpDef, Callable[[Value], Value]] = {
    tfl.neg: lambda x: tfl.sub(0, x),
    tfl.abs_: lambda x: tfl.maximum(x, tfl.sub(0, x)),
    tfl.square: lambda x: x * x,
}


def _cast(x: Value, element: ElementType) -> Value:
    return x if x.element is element else tfl.cast(x, element=element)


def _data_places(op: Operation) -> list[int]:
    if op.definition.variadic is not None:
        return list(range(len(op.operands)))
    return [place for place, name in enumerate(op.definition.operand_names) if name in _DATA]


def _data(op: Operation) -> list[Value]:
    return [op.operands[place] for place in _data_places(op)]


def _with_data(op: Operation, data: Sequence[Operand]) -> list[Value]:
    given = dict(zip(_data_places(op), data, strict=True))
    operands = [given.get(place, x) for place, x in enumerate(op.operands)]
    results = op.definition.build(operands, op.attrs).results
    for new, old in zip(results, op.results, strict=True):
        new.refine(old.shape)
    return results


def _cast_sooner(x: Value, element: ElementType, kinds: Sequence[OpDef]) -> Replacement:
    """`x` in `element`, from its op on operands that are cast, if that is one of `kinds`."""
    source = x.defined_by(*kinds)
    if not source or len(source.results) > 1 or not x.has_one_use:
        return None
    if source.attrs.get("fused_activation_function", "NONE") != "NONE":
        return None
    return _with_data(source, [_cast(each, element) for each in _data(source)])


def _before_widening(x: Value) -> Value | None:
    """The i32 that an i64 provably equals."""
    if x.constant is not None:
        narrow = as_i32(x)
        return tfl.DIALECT.make_constant(narrow) if isinstance(narrow, Dense) else None
    cast = x.defined_by(tfl.cast)
    source = cast.operands[0] if cast else None
    return _cast(source, I32) if source and source.element in (I32, *_SHORT) else None


@narrowing(one_of(tfl.arg_max, tfl.arg_min)(output_type=I64), opaque=True)
def find_an_i32_index(op: Operation) -> Replacement:
    return _cast(op.rebuild(*op.operands, output_type=I32), I64)


@narrowing(one_of(*_MOVING, *_COMPARING, tfl.floor_mod)())
def widen_afterwards(op: Operation) -> Replacement:
    """None of these gives a number beyond its operands."""
    data = _data(op)
    if data[0].element is not I64 or all(x.constant is not None for x in data):
        return None
    narrow = [found for x in data if (found := _before_widening(x))]
    if len(narrow) < len(data):
        return None
    results = zip(_with_data(op, narrow), op.results, strict=True)
    return [_cast(new, old.element) for new, old in results]


@narrowing(tfl.cast)
def skip_i64(op: Operation, x: Value) -> Replacement:
    narrow = _before_widening(x) if x.element is I64 and x.constant is None else None
    return narrow and _cast(narrow, op.result.element)


@narrowing(tfl.cast(Val.x, element=I32))
def narrow_beforehand(x: Value) -> Replacement:
    """The low half of a sum or a product depends only on those of its operands."""
    kinds = [tfl.add, tfl.sub, tfl.mul, tfl.sum_, *_REARRANGING]
    return _cast_sooner(x, I32, kinds) if x.element is I64 else None


@casting_bytes(tfl.cast)
def cast_before_moving(op: Operation, x: Value) -> Replacement:
    return _cast_sooner(x, op.result.element, _REARRANGING) if x.element is U8 else None


@rules(one_of(*_SIMPLER)())
def use_simpler_arithmetic(op: Operation, x: Value) -> Replacement:
    return _SIMPLER[op.definition](x) if x.element is I32 else None


@rules(tfl.add_n)
def add_in_turn(op: Operation) -> Replacement:
    return reduce(tfl.add, op.operands) if op.result.element is I32 else None


@rules(one_of(tfl.floor_div, tfl.floor_mod)())
def correct_truncated_quotient(op: Operation, x: Value, y: Value) -> Replacement:
    if x.element is not I32:
        return None
    quotient = tfl.div(x, y)
    rest = x - quotient * y
    is_unlike = tfl.not_equal(tfl.less(rest, 0), tfl.less(y, 0))
    excess = _cast(tfl.logical_and(tfl.not_equal(rest, 0), is_unlike), I32)
    return quotient - excess if op.definition is tfl.floor_div else rest + excess * y


@rules(one_of(*_FOLDS)())
def combine_halves(op: Operation, x: Value, axes: Value) -> Replacement:
    listed = axes_of(x, axes)
    if x.element is not I32 or listed is None:
        return None
    return as_result(reduced(x, listed, lambda part: folded(part, _FOLDS[op.definition])), op)


@rules(tfl.cumsum)
def add_shifted_copies(x: Value, axis: Value, exclusive: bool, reverse: bool) -> Replacement:
    if x.element is not I32 or not (listed := axes_of(x, axis)):
        return None

    def running_sums(part: Value) -> Value:
        size, shift = fixed_sizes(part)[1], 1
        while shift < size:
            kept = rows(part, shift if reverse else 0, size - shift)
            part += tfl.pad(kept, [[0, 0], [0, shift] if reverse else [shift, 0], [0, 0]])
            shift *= 2
        return part

    sums = along(x, listed[0], running_sums)
    return sums - x if exclusive else sums


@rules(tfl.select_v2)
def select_by_arithmetic(condition: Value, x: Value, y: Value) -> Replacement:
    if x.element is BOOL:
        otherwise = tfl.logical_and(tfl.logical_not(condition), y)
        return tfl.logical_or(tfl.logical_and(condition, x), otherwise)
    if x.element is not I32:
        return None
    chosen = _cast(condition, I32)
    return chosen * x + tfl.sub(1, chosen) * y


@rules(tfl.cast(Val.x, element=BOOL))
def compare_with_zero(x: Value) -> Replacement:
    if x.element in (I8, I16):
        x = _cast(x, I32)
    return tfl.not_equal(x, 0) if x.element in (F32, I32, I64) else None


@rules(one_of(*_ARITHMETIC, *_COMPARING, tfl.reduce_max, tfl.reduce_min)())
def compute_in_i32(op: Operation) -> Replacement:
    """Casting back wraps around, as the narrow op would."""
    data = _data(op)
    if data[0].element not in (I8, I16):
        return None
    (wide,) = _with_data(op, [_cast(x, I32) for x in data])
    return _cast(wide, op.result.element)


@rules(one_of(tfl.arg_max, tfl.arg_min)())
def find_the_first_extreme(op: Operation, x: Value, axis: Value) -> Replacement:
    if x.element not in (BOOL, I16, I32) or not (listed := axes_of(x, axis)):
        return None
    extreme = tfl.reduce_max if op.definition is tfl.arg_max else tfl.reduce_min
    numbers = _cast(x, I32)
    is_extreme = tfl.equal(numbers, extreme(numbers, listed, keep_dims=True))
    return tfl.arg_max(_cast(is_extreme, I8), axis, **op.attrs)


def _is_exact_in_float(x: Value) -> bool:
    if x.element is not I32:
        return True
    if x.constant is None:
        return False
    return bool(np.abs(x.constant.array().astype(np.int64)).max() <= _EXACT_IN_FLOAT)


@through_floats(one_of(*_REARRANGING)())
def move_as_floats(op: Operation) -> Replacement:
    """A float holds only 24 bits, so an i32 goes in two halves."""
    data = _data(op)
    element = data[0].element
    if element not in (BOOL, I16, I32) or takes(op.definition, data[0]):
        return None

    def moved(parts: list[Value]) -> list[Value]:
        return [_cast(x, element) for x in _with_data(op, [_cast(x, F32) for x in parts])]

    if all(map(_is_exact_in_float, data)):
        return moved(data)
    highs = [tfl.div(x, _HALF_WORD) for x in data]
    lows = [x - high * _HALF_WORD for x, high in zip(data, highs, strict=True)]
    return [high * _HALF_WORD + low for high, low in zip(moved(highs), moved(lows), strict=True)]
