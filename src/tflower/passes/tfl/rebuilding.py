"""Building `tfl` ops in the place of one that may be quantized, or have dynamic sizes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tf.sizes import RunTimeSize, constant_target, ranked_shape
from tflower.ir import UNKNOWN, Operand, Operation, Value, is_static
from tflower.passes.tfl.replacing import in_place_of


def rebuild(op: Operation, *operands: Operand, **attrs: Any) -> Value:
    """As `op.rebuild`, but the result keeps its element type, which no operand may tell."""
    result = op.rebuild(*operands, **attrs)
    result.element = op.result.element
    return result


def with_operand(op: Operation, index: int, operand: Operand) -> list[Value]:
    """The op with an operand that means the same, and so with results of the same types."""
    operands = [*op.operands[:index], operand, *op.operands[index + 1 :]]
    results = [Value(result.element, result.shape) for result in op.results]
    return op.definition.build(operands, op.attrs, results=results).results


def fixed_sizes(x: Value) -> tuple[int, ...]:
    assert is_static(x.shape)
    return x.shape


def sizes_of(x: Value) -> list[RunTimeSize]:
    shape = ranked_shape(x)
    if is_static(shape):
        return list(shape)
    sizes = tfl.shape(x)
    return [
        size
        if isinstance(size, int)
        else tfl.strided_slice(sizes, [axis], [axis + 1], [1], shrink_axis_mask=1)
        for axis, size in enumerate(shape)
    ]


def reshape_to(x: Value, sizes: Sequence[RunTimeSize]) -> Value:
    target = constant_target(tuple(size if isinstance(size, int) else UNKNOWN for size in sizes))
    if target is None:
        return tfl.reshape(x, tfl.pack(*sizes, values_count=len(sizes), axis=0))
    return x if x.shape == tuple(sizes) else tfl.reshape(x, np.array(target, np.int32))


def tiled_to(x: Value, shape: tuple[int, ...]) -> Value:
    """What BROADCAST_TO gives, for fixed sizes above 0."""
    sizes = (1,) * (len(shape) - len(fixed_sizes(x))) + fixed_sizes(x)
    multiples = [wanted // size for wanted, size in zip(shape, sizes, strict=True)]
    aligned = reshape_to(x, sizes)
    return aligned if sizes == shape else tfl.tile(aligned, multiples)


def selected_by_broadcasting(op: Operation) -> Value:
    """A SELECT of fixed sizes as a SELECT_V2. In the former, a vector chooses whole rows."""
    condition, x, y = op.operands
    rows = fixed_sizes(condition) + (1,) * (len(fixed_sizes(x)) - len(fixed_sizes(condition)))
    return in_place_of(op, tfl.select_v2, reshape_to(condition, rows), x, y)
