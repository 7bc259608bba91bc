"""Shapes that depend on data, where that data is constant."""

from typing import Any

import numpy as np

from tflower.ir import Array, Inferred, Semantics, Value
from tflower.ir.declarations import KERNEL_FAILURES

_MOST_ELEMENTS = 1 << 22


def known_elements(value: Value) -> Array | None:
    """Those of a constant that is small enough for a shape rule to read."""
    constant = value.constant
    if constant is None or constant.size > _MOST_ELEMENTS or value.element.is_opaque:
        return None
    return constant.array()


def exact_for_constants(semantics: Semantics) -> Semantics:
    """Takes the shapes from the kernel if it can, since only an op with static results folds."""
    infer, kernel = semantics.infer, semantics.kernel
    assert infer and kernel

    def infer_exactly(*operands: Value, **attrs: Any) -> Inferred | list[Inferred]:
        inferred = infer(*operands, **attrs)
        arrays = list(map(known_elements, operands))
        if any(array is None for array in arrays):
            return inferred
        try:
            computed = kernel(*arrays, **attrs)
        except KERNEL_FAILURES:
            return inferred
        if not isinstance(inferred, list):
            return inferred[0], np.shape(computed)
        return [(element, np.shape(x)) for (element, _), x in zip(inferred, computed, strict=True)]

    return semantics._replace(infer=infer_exactly)
