"""Ops on the bits that hold each element."""

from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.ir import Array, ElementType, Inferred, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.types import U8
from tflower.kernels import elementwise as k
from tflower.kernels.checks import INTEGERS, only_for


def _on_integers(semantics: Semantics) -> Semantics:
    return k.for_elements(lambda element: element.is_integer, only_for(INTEGERS, semantics))


def _left_shift(x: Array, y: Array) -> Any:
    return x << np.clip(y, 0, 8 * x.dtype.itemsize - 1)


def _infer_bitcast(x: Value, type: ElementType) -> Inferred:
    return k.infer_bitcast(x, type)


_COUNT = Semantics(
    lambda x: (U8, x.shape), lambda x: np.bitwise_count(x.view(f"u{x.itemsize}")), elementwise=True
)

BitwiseAnd = declare("BitwiseAnd", "x y", _on_integers(k.binary(np.bitwise_and, commutative=True)))
BitwiseOr = declare("BitwiseOr", "x y", _on_integers(k.binary(np.bitwise_or, commutative=True)))
BitwiseXor = declare("BitwiseXor", "x y", _on_integers(k.BITWISE_XOR))
Invert = declare("Invert", "x", _on_integers(k.unary(np.invert)))
LeftShift = declare("LeftShift", "x y", _on_integers(k.binary(_left_shift)))
RightShift = declare("RightShift", "x y", _on_integers(k.RIGHT_SHIFT))
PopulationCount = declare("PopulationCount", "x", _on_integers(_COUNT))
Bitcast = declare(
    "Bitcast",
    "x",
    Semantics(_infer_bitcast, lambda x, type: k.bitcast(x, type)),
    type=result_element(),
)
