"""Fourier transforms over the last one to three axes."""

from typing import Any

import numpy as np

from tflower.dialects.stablehlo.dialect import DIALECT, declare
from tflower.ir import Array, Inferred, InvalidOp, Semantics, Value
from tflower.ir.sizes import compatible
from tflower.ir.types import element_of
from tflower.kernels.checks import one_of_choices, require
from tflower.kernels.complex import PARTS, WHOLES

_KEPT = {whole: whole for whole in PARTS}
_RESULTS = {"FFT": _KEPT, "IFFT": _KEPT, "RFFT": WHOLES, "IRFFT": PARTS}


def _infer(x: Value, fft_type: str, fft_length: tuple[int, ...]) -> Inferred:
    one_of_choices(fft_type, _RESULTS, "fft_type")
    element = _RESULTS[fft_type].get(x.element)
    if element is None:
        raise InvalidOp(f"{fft_type} is not defined for {x.element}")
    count, lengths = len(fft_length), list(fft_length)
    if not 1 <= count <= 3 or min(lengths) < 0:
        raise InvalidOp(f"its fft_length {lengths} must be one to three sizes")
    if x.shape is None:
        return element, None
    if element is x.element:  # Then only the number of lengths matters.
        require(count <= len(x.shape), f"its fft_length {lengths} does not fit {x.type}")
        return element, x.shape
    halved = (*fft_length[:-1], fft_length[-1] and fft_length[-1] // 2 + 1)
    taken = halved if fft_type == "IRFFT" else fft_length
    require(compatible(x.shape[-count:], taken), f"its fft_length {lengths} does not fit {x.type}")
    return element, (*x.shape[:-count], *(halved if fft_type == "RFFT" else fft_length))


def _transform(x: Array, fft_type: str, fft_length: tuple[int, ...]) -> Any:
    shape: Any = _infer(Value(element_of(x.dtype), x.shape), fft_type, fft_length)[1]
    if not x.size:
        return np.zeros(shape)
    transform = getattr(np.fft, f"{fft_type.lower()}n")
    lengths = (x.shape if fft_type == "RFFT" else shape)[-len(fft_length) :]
    return transform(x, lengths, range(-len(lengths), 0))


DIALECT.enums["fft_type"] = "fft_type"
fft = declare("fft", "x", Semantics(_infer, _transform), fft_type=str, fft_length=tuple)
