"""Sums of products."""

import math
from typing import Any

from tflower.dialects.stablehlo.dialect import (
    check_axes,
    check_length,
    declare,
    if_ranked,
    shape_of,
)
from tflower.dialects.stablehlo.dimensions import Axes, DotDimensions
from tflower.dialects.stablehlo.numbers import arithmetic, summands
from tflower.ir import Array, ElementType, Inferred, InvalidOp, Operation, Semantics, Value
from tflower.ir.attributes import Verbatim, result_element
from tflower.kernels.checks import as_shape, equal_size, require


def _groups(rank: int, batching: Axes, contracting: Axes) -> tuple[Axes, Axes, Axes]:
    """An operand's batching, own and contracting axes."""
    check_axes(batching + contracting, rank, "batching and contracting dimensions")
    own = tuple(axis for axis in range(rank) if axis not in batching + contracting)
    return batching, own, contracting


def _both_groups(ranks: tuple[int, int], dims: DotDimensions) -> list[tuple[Axes, Axes, Axes]]:
    return [
        _groups(ranks[0], dims.lhs_batching_dimensions, dims.lhs_contracting_dimensions),
        _groups(ranks[1], dims.rhs_batching_dimensions, dims.rhs_contracting_dimensions),
    ]


@if_ranked
def _infer_general(
    x: Value, y: Value, dot_dimension_numbers: DotDimensions, element: ElementType
) -> Inferred:
    shapes = shape_of(x), shape_of(y)
    groups = _both_groups((len(shapes[0]), len(shapes[1])), dot_dimension_numbers)
    (batch, rows, inner), (other_batch, columns, other_inner) = (
        [[shape[axis] for axis in axes] for axes in own]
        for shape, own in zip(shapes, groups, strict=True)
    )
    check_length(other_batch, len(batch), "rhs_batching_dimensions")
    check_length(other_inner, len(inner), "rhs_contracting_dimensions")
    for a, b in zip(inner, other_inner, strict=True):
        equal_size(a, b, "the sizes that it contracts")
    shared = [equal_size(a, b, "its batch sizes") for a, b in zip(batch, other_batch, strict=True)]
    return element, as_shape((*shared, *rows, *columns))


def _general(x: Array, y: Array, dot_dimension_numbers: DotDimensions, element: ElementType) -> Any:
    stacks, sizes = [], []
    groups = _both_groups((x.ndim, y.ndim), dot_dimension_numbers)
    for operand, own in zip((x, y), groups, strict=True):
        sizes.append([[operand.shape[axis] for axis in axes] for axes in own])
        ordered = summands(operand, element).transpose(sum(own, ()))
        stacks.append(ordered.reshape(list(map(math.prod, sizes[-1]))))
    (batch, rows, inner), (other_batch, columns, other_inner) = sizes
    require((batch, inner) == (other_batch, other_inner), "the sizes of its operands do not fit")
    return (stacks[0] @ stacks[1].swapaxes(1, 2)).reshape(batch + rows + columns)


def plain_product(rank: int) -> DotDimensions:
    """What `dot` means for a first operand of this rank."""
    return DotDimensions(contracting=((rank - 1,), (0,)))


@if_ranked
def _infer_dot(x: Value, y: Value, element: ElementType) -> Inferred:
    require({x.rank, y.rank} <= {1, 2}, f"takes vectors and matrices, not {x.type} and {y.type}")
    dims = plain_product(len(shape_of(x)))
    return _infer_general(x, y, dot_dimension_numbers=dims, element=element)


def _dot(x: Array, y: Array, element: ElementType) -> Any:
    return _general(x, y, plain_product(x.ndim), element)


def verify_precision(op: Operation) -> None:
    given = op.extra.get("precision_config", ())
    is_list = isinstance(given, tuple) and len(given) <= 2
    if not (is_list and all(isinstance(precision, Verbatim) for precision in given)):
        raise InvalidOp("its precision_config must list at most one precision for each operand")


dot_general = declare(
    "dot_general",
    "x y",
    arithmetic(Semantics(_infer_general, _general, verify=verify_precision)),
    dot_dimension_numbers=DotDimensions,
    element=result_element(),
)
dot = declare(
    "dot",
    "x y",
    arithmetic(Semantics(_infer_dot, _dot, verify=verify_precision)),
    element=result_element(),
)
