"""Fourier transforms, and cutting a signal into frames. Keras 3 holds complex numbers as pairs."""

import math
from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import as_value, reshape_to, sizes_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import (
    check_table,
    choice,
    constant,
    fixed_size,
    like,
    take_slice,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.folding import folded
from tflower.formats.keras.ops.operands import alike, axes, known
from tflower.formats.keras.ops.padding import paddings_for
from tflower.ir import Array, Value

_WINDOW_LEVELS = {"hann": 0.5, "hamming": 0.54}


def _joined(call: Call, x: Any) -> Value:
    return x if isinstance(x, Value) else tf.Complex(*alike(call, *x))


def _parted(call: Call, y: Value) -> Any:
    return [tf.Real(y), tf.Imag(y)] if call.generation == 3 else y


ops(
    lambda definition: lambda call, x: _parted(call, definition(_joined(call, x))),
    {
        "FFT signal.fft": tf.FFT,
        "FFT2 signal.fft2d": tf.FFT2D,
        "IFFT2 signal.ifft2d": tf.IFFT2D,
        "signal.ifft": tf.IFFT,
    },
)


def _at_least(x: Value, length: int) -> Value:
    """The ops cut their last axis down to a length, but do not pad it."""
    lacking = length - fixed_size(x, -1)
    return tf.Pad(x, paddings_for(x, {-1: [0, lacking]})) if lacking > 0 else x


@op("RFFT")
def _real_transform(call: Call, x: Value, fft_length: int | None = None) -> Any:
    length = fft_length or fixed_size(x, -1)
    return _parted(call, tf.RFFT(_at_least(x, length), [length]))


@op("IRFFT")
def _inverse_real_transform(call: Call, x: Any, fft_length: int | None = None) -> Value:
    x = _joined(call, x)
    length = fft_length or 2 * (fixed_size(x, -1) - 1)
    return tf.IRFFT(_at_least(x, length // 2 + 1), [length])


@op("ExtractSequences signal.frame", sequence_length="frame_length", sequence_stride="frame_step")
def _frames(
    _: Call,
    x: Value,
    frame_length: int,
    frame_step: int,
    pad_end: bool = False,
    pad_value: float = 0,
    axis: int = -1,
) -> Value:
    """Frames are gathered in the longest pieces that they share, which keeps the indices few."""
    (axis,), length, step = axes(x, axis), known(frame_length), known(frame_step)
    sizes, piece = sizes_of(x), math.gcd(length, step)
    before, total, after = sizes[:axis], as_value(sizes[axis]), sizes[axis + 1 :]
    count = folded(tf.Maximum(tf.FloorDiv(total + (step - (1 if pad_end else length)), step), 0))
    if pad_end:
        extra = tf.Maximum((count - 1) * step + length - total, 0)
        x, total = (
            tf.PadV2(x, paddings_for(x, {axis: [0, extra]}), like(x, pad_value)),
            total + extra,
        )
    pieces = folded(tf.FloorDiv(total, piece))
    x = reshape_to(take_slice(x, axis, slice(pieces * piece)), [*before, pieces, piece, *after])
    starts = tf.ExpandDims(tf.Range(0, count, 1) * (step // piece), 1)
    gathered = tf.GatherV2(x, starts + tf.Range(0, length // piece, 1), axis)
    return reshape_to(gathered, [*before, count, length, *after])


def _window(call: Call, name: str, length: int) -> Array:
    """TensorFlow makes a window of odd length symmetric, even if it is asked for a period."""
    level = _WINDOW_LEVELS[choice(name, " ".join(_WINDOW_LEVELS), "window")]
    period = length - (length % 2 if call.function.backend == "tensorflow" else 0)
    check_table(length)
    if length == 1:
        return np.ones(1)
    return np.asarray(level - (1 - level) * np.cos(2 * np.pi * np.arange(length) / period))


@op("signal.stft")
def _short_time_transform(
    call: Call,
    x: Value,
    frame_length: int,
    frame_step: int,
    fft_length: int | None = None,
    window_fn: Any = ...,
    pad_end: bool = False,
) -> Any:
    frames = _frames(call, x, frame_length, frame_step, pad_end)
    if window_fn is ...:
        frames = frames * constant(_window(call, "hann", frame_length), x.element)
    elif window_fn is not None:
        raise Unsupported("its window_fn is a function, of which the file has only the name")
    return _real_transform(call, frames, fft_length or 1 << (frame_length - 1).bit_length())


@op("STFT")
def centered_transform(
    call: Call,
    x: Value,
    sequence_length: int,
    sequence_stride: int,
    fft_length: int,
    window: Any = "hann",
    center: bool = True,
) -> Any:
    if center:
        x = tf.MirrorPad(x, paddings_for(x, {-1: [fft_length // 2] * 2}), mode="REFLECT")
    frames = _frames(call, x, fft_length, sequence_stride)
    if window is not None:
        weights = _window(call, window, sequence_length) if isinstance(window, str) else window
        check_table(fft_length)
        spare = fft_length - sequence_length
        frames = frames * constant(np.pad(weights, [spare // 2, spare - spare // 2]), x.element)
    return _real_transform(call, frames)


@op("signal.mfccs_from_log_mel_spectrograms")
def _cepstrum(_: Call, x: Value) -> Value:
    count = fixed_size(x, -1)
    check_table(count, count)
    cosines = np.cos(np.outer(np.arange(count) + 0.5, np.arange(count)) * np.pi / count)
    return tf.Einsum(
        x, constant(cosines * math.sqrt(2 / count), x.element), equation="...n,nk->...k"
    )
