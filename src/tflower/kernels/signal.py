"""Fourier transforms over the last axes of a tensor."""

from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Inferred, InvalidOp, Semantics, Shape, Value
from tflower.kernels.checks import as_shape, indices, of_rank, require
from tflower.kernels.complex import PARTS, WHOLES


def _with_half_spectrum(lengths: Shape) -> Shape:
    """The other frequencies of a real signal are the conjugates of these."""
    *outer, last = lengths
    return (*outer, last and last // 2 + 1) if isinstance(last, int) else (*outer, UNKNOWN)


def _batch_shape(x: Value, count: int) -> Shape | None:
    require(x.shape is None or len(x.shape) >= count, f"needs a rank of at least {count}")
    return None if x.shape is None else x.shape[:-count]


def _lengths(fft_length: Value, count: int) -> Shape:
    of_rank(fft_length, 1, "fft_length")
    return as_shape(indices(fft_length, count, "its fft_length"))


def _require_at_least(shape: Shape | None, needed: Shape) -> None:
    """An input is cropped but never padded, unless it is empty."""
    for size, least in zip(reversed(shape or ()), reversed(needed), strict=False):
        if isinstance(size, int) and isinstance(least, int) and 0 < size < least:
            raise InvalidOp(f"its fft_length needs {least} elements along an axis that has {size}")


def _require_complex(x: Value) -> None:
    require(x.element in PARTS, f"needs complex numbers, not {x.element}")


def complex_transform(count: int, inverse: bool) -> Semantics:
    def infer(x: Value) -> Inferred:
        _require_complex(x)
        _batch_shape(x, count)
        return x.element, x.shape

    def kernel(x: Array) -> Any:
        transform = np.fft.ifftn if inverse else np.fft.fftn
        return transform(x.astype(complex), axes=range(-count, 0)) if x.size else x

    return Semantics(infer, kernel)


def half_spectrum(x: Array, fft_length: Array) -> Any:
    """`x` is cropped, or padded with zeros."""
    lengths = tuple(fft_length.tolist())
    if not x.size or 0 in lengths:
        shape: Any = x.shape[: -len(lengths)] + _with_half_spectrum(lengths)
        return np.zeros(shape)
    return np.fft.rfftn(x.astype(float), lengths, range(-len(lengths), 0))


def real_transform(count: int) -> Semantics:
    def infer(x: Value, fft_length: Value) -> Inferred:
        require(x.element in WHOLES, f"needs f32 or f64, not {x.element}")
        batch, lengths = _batch_shape(x, count), _lengths(fft_length, count)
        _require_at_least(x.shape, lengths)
        return WHOLES[x.element], None if batch is None else batch + _with_half_spectrum(lengths)

    def kernel(x: Array, fft_length: Array) -> Any:
        _require_at_least(x.shape, fft_length.tolist())
        return half_spectrum(x, fft_length)

    return Semantics(infer, kernel)


def inverse_real_transform(count: int) -> Semantics:
    def infer(x: Value, fft_length: Value) -> Inferred:
        _require_complex(x)
        batch, lengths = _batch_shape(x, count), _lengths(fft_length, count)
        _require_at_least(x.shape, _with_half_spectrum(lengths))
        return PARTS[x.element], None if batch is None else batch + lengths

    def kernel(x: Array, fft_length: Array) -> Any:
        lengths = fft_length.tolist()
        _require_at_least(x.shape, _with_half_spectrum(lengths))
        if not x.size or 0 in lengths:
            return np.zeros((*x.shape[:-count], *lengths))
        return np.fft.irfftn(x.astype(complex), lengths, range(-count, 0))

    return Semantics(infer, kernel)
