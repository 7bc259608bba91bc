"""Joining two real numbers into a complex one, and taking it apart."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.ir import Array, Inferred, InvalidOp, Semantics, Value
from tflower.ir.types import C64, C128, F32, F64
from tflower.kernels.elementwise import infer_broadcast

PARTS = {C64: F32, C128: F64}
WHOLES = {part: whole for whole, part in PARTS.items()}


def _infer_part(x: Value) -> Inferred:
    if x.element not in PARTS:
        raise InvalidOp(f"needs complex numbers, not {x.element}")
    return PARTS[x.element], x.shape


def _part(kernel: Callable[[Array], Any]) -> Semantics:
    return Semantics(_infer_part, kernel, elementwise=True)


def _infer_whole(real: Value, imag: Value) -> Inferred:
    element, shape = infer_broadcast(real, imag)
    if element not in WHOLES:
        raise InvalidOp(f"needs parts of f32 or f64, not {element}")
    return WHOLES[element], shape


def _join(real: Array, imag: Array) -> Array:
    """Multiplying by 1j would turn an infinity into NaN."""
    joined = np.empty(np.broadcast_shapes(real.shape, imag.shape), np.result_type(real, 1j))
    joined.real, joined.imag = real, imag
    return joined


COMPLEX = Semantics(_infer_whole, _join, elementwise=True)
REAL = _part(np.real)
IMAG = _part(np.imag)
COMPLEX_ABS = _part(np.abs)
ANGLE = _part(np.angle)
