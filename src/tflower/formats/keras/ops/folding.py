"""Working out sizes while the model is read, since later layers may need fixed shapes."""

import math

import numpy as np

from tflower.formats.keras.building import constant
from tflower.interpreter import run_kernel
from tflower.ir import Array, Value, is_static

_MOST_ELEMENTS = 16
_LONGEST_CHAIN = 64


def folded(x: Value) -> Value:
    """A constant, if `x` is a few integers that follow from constants and fixed sizes."""
    values = _evaluate(x, {}, 0) if x.element.is_integer and x.constant is None else None
    return x if values is None else constant(values, x.element)


def _evaluate(x: Value, seen: dict[Value, Array | None], depth: int) -> Array | None:
    if x in seen:
        return seen[x]
    if not is_static(x.shape) or math.prod(x.shape) > _MOST_ELEMENTS:
        return None
    if x.constant is not None:
        return x.constant.array()
    if x.element.is_integer and (numbers := x.ints()) is not None:
        return np.array(numbers, x.element.dtype).reshape(x.shape)
    seen[x] = None
    if x.op and not x.op.regions and not x.op.definition.is_stateful and depth < _LONGEST_CHAIN:
        operands = [_evaluate(operand, seen, depth + 1) for operand in x.op.operands]
        if all(operand is not None for operand in operands):
            seen.update(zip(x.op.results, run_kernel(x.op, operands), strict=True))
    return seen[x]
