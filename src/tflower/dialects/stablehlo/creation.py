"""Ops that make a tensor from a few numbers."""

import numpy as np

from tflower.dialects.stablehlo.dialect import (
    DIALECT,
    RESULT_SHAPE,
    check_axes,
    declare,
    sizes_or_indices_in,
    static_result,
)
from tflower.ir import Array, Dense, ElementType, Inferred, Semantics, Shape
from tflower.ir.attributes import result_element
from tflower.ir.types import BOOL
from tflower.kernels import creation as k
from tflower.kernels.checks import as_shape, require


def _infer_iota(shape: Shape, iota_dimension: int, element: ElementType) -> Inferred:
    check_axes([iota_dimension], len(shape), "iota_dimension")
    return element, as_shape(shape)


def _infer_static_iota(
    shape: tuple[int, ...], iota_dimension: int, element: ElementType
) -> Inferred:
    require(element is not BOOL, "is not defined for i1")
    return _infer_iota(static_result(shape), iota_dimension, element)


def _iota(shape: tuple[int, ...], iota_dimension: int, element: ElementType) -> Array:
    line = np.arange(shape[iota_dimension]).astype(element.dtype)
    return np.broadcast_to(line.reshape(-1, *[1] * (len(shape) - 1 - iota_dimension)), shape)


constant = DIALECT.constant = declare("constant", "", k.CONSTANT, value=Dense)
iota = declare(
    "iota",
    "",
    Semantics(_infer_static_iota, _iota),
    iota_dimension=int,
    element=result_element(),
    shape=RESULT_SHAPE,
)
dynamic_iota = declare(
    "dynamic_iota",
    "shape",
    Semantics(
        lambda shape, **attrs: _infer_iota(sizes_or_indices_in(shape, "shape"), **attrs),
        lambda shape, **attrs: _iota(tuple(shape.tolist()), **attrs),
        is_foldable=lambda _: False,  # `iota` is the smaller form.
    ),
    iota_dimension=int,
    element=result_element(),
)
