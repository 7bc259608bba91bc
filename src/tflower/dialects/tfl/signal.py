"""The Fourier transform, the parts of complex numbers, and ops on windows of a tensor."""

from collections.abc import Sequence

from tflower.dialects.tfl.dialect import BuiltinOp
from tflower.ir import UNKNOWN, Inferred, Operation, Semantics, Size, Value
from tflower.ir.types import C64
from tflower.kernels import complex as parts
from tflower.kernels.checks import as_shape, indices, require, same_element
from tflower.kernels.signal import half_spectrum


def _part(name: str, semantics: Semantics) -> BuiltinOp:
    return BuiltinOp(name, "x", semantics, "complex<f32> complex<f64>")


def _infer_rfft2d(x: Value, fft_length: Value) -> Inferred:
    height, width = indices(fft_length, 2)
    if x.shape is None:
        return C64, None
    require(len(x.shape) >= 2, "its input must have a rank of at least 2")
    frequencies = width // 2 + 1 if isinstance(width, int) else UNKNOWN
    return C64, as_shape((*x.shape[:-2], height, frequencies))


def rfft2d_takes(lengths: Sequence[int] | None) -> bool:
    """The kernel works on pairs of columns, so it needs two."""
    return lengths is not None and lengths[-1] > 1 and all(n.bit_count() == 1 for n in lengths)


def _rfft2d_limit(op: Operation) -> str | None:
    return None if rfft2d_takes(op.operands[1].ints()) else "takes only constant powers of two"


def _rfft2d_rejection(op: Operation) -> str | None:
    lengths = op.operands[1].ints()
    fits = lengths is None or rfft2d_takes(lengths)
    return None if fits else "takes only powers of two, of which the last is at least 2"


def _dilated(size: Size, step: Size) -> Size:
    if isinstance(size, int) and isinstance(step, int):
        return max(size - 1, 0) * step + min(size, 1)
    return size if step == 1 else UNKNOWN


def _infer_dilate(x: Value, dilations: Value, padding_value: Value) -> Inferred:
    element = same_element(x, padding_value)
    require(padding_value.rank in (0, None), "its padding value must be a scalar")
    if x.shape is None:
        return element, None
    steps = indices(dilations, len(x.shape))
    require(not any(isinstance(n, int) and n < 1 for n in steps), "its dilations must be positive")
    return element, tuple(map(_dilated, x.shape, steps))


real = _part("real", parts.REAL)
imag = _part("imag", parts.IMAG)
complex_abs = _part("complex_abs", parts.COMPLEX_ABS)
rfft2d = BuiltinOp(
    "rfft2d",
    "x fft_length",
    Semantics(_infer_rfft2d, half_spectrum, loose_shape=True),
    "f32",
    i32="fft_length",
    limit=_rfft2d_limit,
    rejects=_rfft2d_rejection,
)
dilate = BuiltinOp(
    "dilate",
    "x dilations padding_value",
    Semantics(_infer_dilate, loose_shape=True),
    "",
    also="f32 f64 i8 i16 i32 i64 ui8 ui16 ui32 ui64",
    like_result="x padding_value",
    i32="dilations",
)
reduce_window = BuiltinOp(
    "reduce_window",
    "x initial window_shape window_strides window_dilations",
    Semantics(lambda x, *_, reduce_function: (x.element, x.shape and (UNKNOWN,) * len(x.shape))),
    "",
    also="i1 f32 f64 i8 i16 i32 i64 ui8",
    attributes={"reduce_function": str},
    options="ReduceWindow",
)
