"""Small tensors that are computed from sizes, as scalars in the ops that shape refinement folds.

Refinement folds whole tensors, by few ops. Taken apart, a size no longer rests on an op that it
does not know, such as a gather, nor on data that merely lay beside the size in one vector.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from tflower.dialects import stablehlo
from tflower.ir import Array, ElementType, OpDef, Operation, Size, Value, is_static
from tflower.ir.sizes import product
from tflower.ir.types import BOOL
from tflower.passes.stablehlo import fractions
from tflower.passes.stablehlo.fractions import Fraction
from tflower.passes.stablehlo.sizes import Extent, RunTimeInt, as_scalar, converted, scalar, total
from tflower.passes.stablehlo.target import DATA_DEPENDENT
from tflower.rewrite import Unsupported

Element: TypeAlias = Value | Fraction | str
"""An integer or boolean scalar, a float, or the reason why refinement cannot know it."""

_MOST_ELEMENTS = 64
_HIGHEST_POWER = 8
_UNFOLDABLE = "a size is computed by {}, which shape refinement cannot fold; use --input-shape"

_FOLDED = {
    stablehlo.add,
    stablehlo.subtract,
    stablehlo.multiply,
    stablehlo.divide,
    stablehlo.remainder,
    stablehlo.maximum,
    stablehlo.minimum,
    stablehlo.and_,
    stablehlo.or_,
    stablehlo.clamp,
    stablehlo.compare,
    stablehlo.select,
    stablehlo.sign,
}
_MOVING = {
    stablehlo.reshape,
    stablehlo.transpose,
    stablehlo.reverse,
    stablehlo.broadcast_in_dim,
    stablehlo.slice_,
    stablehlo.concatenate,
    stablehlo.pad,
}
_PICKING = {stablehlo.gather, stablehlo.dynamic_slice}


def is_small(value: Value) -> bool:
    return is_static(value.shape) and product(value.shape) in range(_MOST_ELEMENTS + 1)


def first_reason(elements: Sequence[Element]) -> str | None:
    """Data comes first, since no input shape would cure that."""
    reasons = [element for element in elements if isinstance(element, str)]
    return DATA_DEPENDENT if DATA_DEPENDENT in reasons else next(iter(reasons), None)


def _negated(x: Value) -> Value:
    return stablehlo.subtract(scalar(0, x.element), x)


def _power(x: Value, y: Value) -> Value | None:
    (times,) = y.ints() or (-1,)
    if not 0 <= times <= _HIGHEST_POWER:
        return None
    return reduce(stablehlo.multiply, [x] * times, scalar(1, x.element))


def _differ(x: Value, y: Value) -> Value | None:
    return stablehlo.compare(x, y, comparison_direction="NE") if x.element is BOOL else None


_REWRITTEN: Mapping[OpDef, Callable[..., Value | None]] = {
    stablehlo.negate: _negated,
    stablehlo.abs_: lambda x: stablehlo.maximum(x, _negated(x)),
    stablehlo.not_: lambda x: _differ(x, scalar(1, x.element)),
    stablehlo.xor: _differ,
    stablehlo.power: _power,
}


def _of_number(number: Any, element: ElementType) -> Element:
    return (
        fractions.of_number(float(number), element) if element.is_float else scalar(number, element)
    )


def _convert(x: Value | Fraction, element: ElementType) -> Element:
    if isinstance(x, Value):
        return fractions.of_integer(x, element) if element.is_float else converted(x, element)
    if element.is_integer:
        return x.integer(element)
    return Fraction(x.numerator, x.denominator, element, x)


def _apply(op: Operation, *operands: Any) -> Element:
    if reason := first_reason(operands):
        return reason
    if op.definition is stablehlo.convert:
        return _convert(operands[0], op.result.element)
    if any(isinstance(operand, Fraction) for operand in operands):
        return fractions.apply(op.definition, *operands)
    if op.definition in _FOLDED:
        return op.rebuild(*operands)
    rewritten = _REWRITTEN[op.definition](*operands) if op.definition in _REWRITTEN else None
    return rewritten or _UNFOLDABLE.format(op.definition)


def _each(function: Callable[..., Element], *arrays: Array) -> Array:
    def guarded(*elements: Any) -> Element:
        try:
            return function(*elements)
        except Unsupported as reason:
            return str(reason)

    arrays = np.broadcast_arrays(*arrays)
    results = np.empty(arrays[0].shape, object)
    for index in np.ndindex(results.shape):
        results[index] = guarded(*(array[index] for array in arrays))
    return results


class Scalars:
    """The elements of the values of one function. Show it the ops in order, as far as needed."""

    def __init__(self, input_sizes: Mapping[int, Extent], from_sizes: Container[Value]) -> None:
        self.input_sizes = input_sizes
        self.elements: dict[Value, Array] = {}
        self.from_sizes = from_sizes

    def from_inputs(self, size: Size, element: ElementType) -> Value | None:
        """A size that is known in terms of the inputs' needs none of the ops that computed it."""
        if isinstance(size, int):
            return scalar(size, element)
        if not size.symbols or not all(symbol in self.input_sizes for symbol in size.symbols):
            return None
        if abs(size.scale) > np.iinfo(element.dtype).max:
            return None
        factors = [RunTimeInt(as_scalar(self.input_sizes[name], element)) for name in size.symbols]
        return as_scalar(total([size.scale, *factors]), element)

    def of(self, value: Value) -> Array:
        """For a value that `is_small`."""
        if value.constant is not None:
            return _each(partial(_of_number, element=value.element), value.constant.array())
        assert is_static(value.shape)
        return self.elements.get(value, np.full(value.shape, self.why_unknown(value), object))

    def why_unknown(self, value: Value) -> str:
        is_curable = value.op and value in self.from_sizes
        return (
            _UNFOLDABLE.format(value.op and value.op.definition) if is_curable else DATA_DEPENDENT
        )

    def visit(self, op: Operation) -> None:
        result = op.result
        elements = self._computed(op)
        if elements is None:
            return
        elements = np.array(elements, object)
        if result.contents is not None:
            for index, size in np.ndenumerate(result.contents):
                elements[index] = self.from_inputs(size, result.element) or elements[index]
        self.elements[result] = elements

    def _computed(self, op: Operation) -> Any:
        definition, kernel = op.definition, op.definition.semantics.kernel
        if definition is stablehlo.get_dimension_size:
            return op.result
        if definition is stablehlo.iota and kernel:
            return _each(partial(_of_number, element=op.result.element), kernel(**op.attrs))
        if not op.operands or not all(map(is_small, op.operands)):
            return None
        operands = list(map(self.of, op.operands))
        if definition.semantics.elementwise:
            return _each(partial(_apply, op), *operands)
        if definition in _MOVING and kernel:
            return kernel(*operands, **op.attrs)
        places = [operand.constant.array() for operand in op.operands[1:] if operand.constant]
        if definition in _PICKING and kernel and len(places) == len(operands) - 1:
            return kernel(operands[0], *places, **op.attrs) if operands[0].size else None
        if definition is stablehlo.reduce and len(operands) == 2:
            return _reduced(op, *operands)
        return None


def _reduced(op: Operation, x: Array, start: Array) -> Array | None:
    (body,) = op.regions
    step, axes = body.yielded[0].op, op.attrs["dimensions"]
    if (
        not step
        or set(step.operands) != set(body.arguments)
        or step.result.element is not op.operands[0].element
    ):
        return None
    if not step.definition.semantics.commutative:
        return None
    moved = np.moveaxis(x, axes, range(len(axes)))
    totals = np.broadcast_to(start, moved.shape[len(axes) :])
    for index in np.ndindex(moved.shape[: len(axes)]):
        totals = _each(partial(_apply, step), totals, moved[(*index, ...)])
    return totals
