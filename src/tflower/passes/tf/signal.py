"""Expressing the FFT ops in arithmetic on real numbers, one axis at a time."""

from collections.abc import Callable
from typing import NamedTuple

from tflower.dialects import tf
from tflower.dialects.tf.sizes import RunTimeSize, ranked_shape, sizes_of
from tflower.ir import OpDef, Operation, Value
from tflower.passes.tf.complex import Parts
from tflower.passes.tf.fourier import BACKWARD, FORWARD, cropped, dft
from tflower.passes.tf.positions import entries, least, plus, quotient

_FFTS = (tf.FFT, tf.FFT2D, tf.FFT3D)
_IFFTS = (tf.IFFT, tf.IFFT2D, tf.IFFT3D)
_RFFTS = (tf.RFFT, tf.RFFT2D, tf.RFFT3D)
_IRFFTS = (tf.IRFFT, tf.IRFFT2D, tf.IRFFT3D)


class Transform(NamedTuple):
    kind: str
    """The name of the op for one axis."""
    axes: int


TRANSFORMS = {
    definition: Transform(family[0].short_name, axes)
    for family in (_FFTS, _IFFTS, _RFFTS, _IRFFTS)
    for axes, definition in enumerate(family, 1)
}


def lengths_of(op: Operation) -> list[RunTimeSize]:
    """Of the signal, along each axis that is transformed."""
    (x, *given), axes = op.operands, TRANSFORMS[op.definition].axes
    return entries(given[0], axes) if given else sizes_of(x)[-axes:]


def frequency_count(length: RunTimeSize) -> RunTimeSize:
    """In the half of its spectrum that stands for a real signal."""
    return least(plus(quotient(length, 2), 1), length)


def expanded(op: Operation) -> Value:
    """A transform of several axes leaves transforms of fewer, which a back end may have."""
    return _EXPANSIONS[TRANSFORMS[op.definition].kind](op.operands[0], lengths_of(op))


def _along(axis: int, transform: OpDef, x: Value) -> Value:
    order = list(range(len(ranked_shape(x))))
    order[axis], order[-1] = order[-1], order[axis]
    swapped = Parts.of(x).map(lambda part: tf.Transpose(part, order))
    return tf.Transpose(transform(swapped.joined()), order)


def _fft(x: Value, lengths: list[RunTimeSize]) -> Value:
    if len(lengths) > 1:
        return _along(-len(lengths), tf.FFT, _FFTS[len(lengths) - 2](x))
    (length,) = lengths
    return dft(Parts.of(x), length, length, FORWARD).joined()


def _ifft(x: Value, lengths: list[RunTimeSize]) -> Value:
    if len(lengths) > 1:
        return _along(-len(lengths), tf.IFFT, _IFFTS[len(lengths) - 2](x))
    (length,) = lengths
    shares = Parts.of(x).map(lambda part: part / tf.Cast(length, DstT=part.element))
    return dft(shares, length, length, BACKWARD).joined()


def _rfft(x: Value, lengths: list[RunTimeSize]) -> Value:
    x = cropped(x, lengths)
    if len(lengths) > 1:
        return _along(-len(lengths), tf.FFT, _RFFTS[len(lengths) - 2](x, tf.Pack(*lengths[1:])))
    (length,) = lengths
    return dft(Parts(x), length, frequency_count(length), FORWARD).joined()


def _irfft(x: Value, lengths: list[RunTimeSize]) -> Value:
    *outer, length = lengths
    count = frequency_count(length)
    spectrum = Parts.of(x).map(lambda part: cropped(part, [*outer, count]))
    if outer:
        partly = _along(-len(lengths), tf.IFFT, spectrum.joined())
        return _IRFFTS[len(lengths) - 2](partly, tf.Pack(*lengths[1:]))
    # A frequency also stands for its conjugate, unless it is its own.
    doubled = tf.Range(0, count, 1) * 2
    has_twin = tf.LogicalAnd(tf.Greater(doubled, 0), tf.Less(doubled, length))
    element = spectrum.real.element
    shares = (tf.Cast(has_twin, DstT=element) + 1) / tf.Cast(length, DstT=element)
    return dft(spectrum.times(Parts(shares)), length, length, BACKWARD).real


_EXPANSIONS: dict[str, Callable[[Value, list[RunTimeSize]], Value]] = {
    "FFT": _fft,
    "IFFT": _ifft,
    "RFFT": _rfft,
    "IRFFT": _irfft,
}
