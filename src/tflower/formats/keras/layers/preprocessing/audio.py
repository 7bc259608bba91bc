"""Layers that turn sound into spectrograms."""

import math
from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of
from tflower.formats.keras.building import (
    axes_of,
    check_table,
    choice,
    concatenate,
    constant,
    is_channels_first,
    matmul,
    move_axis,
)
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import EPSILON
from tflower.formats.keras.kinds import Config, layer
from tflower.formats.keras.layers.convolution import convolve
from tflower.formats.keras.layers.preprocessing.casting import as_floats
from tflower.formats.keras.ops.signal import centered_transform
from tflower.ir import Array, Value

_DECIBELS = 10 / math.log(10)


def _power(real: Value, imaginary: Value) -> Value:
    return tf.Square(real) + tf.Square(imaginary)


def _mel_bands(frequencies: Array, low: float, high: float, count: int) -> Array:
    """A column for each triangle. They are evenly spaced in mels, and leave out the mean."""
    pitches, ends = (np.log1p(np.asarray(hertz) / 700) for hertz in (frequencies, [low, high]))
    edges, spacing = np.linspace(ends[0], ends[1], count + 2, retstep=True)
    bands = np.maximum(1 - np.abs(pitches[:, None] - edges[1:-1]) / spacing, 0)
    bands[0] = 0
    return np.asarray(bands)


@layer("MelSpectrogram", since=(3,))
def _mel_spectrogram(
    call: Call,
    inputs: Value,
    *,
    fft_length: int,
    sequence_stride: int,
    sequence_length: int,
    window: Any,
    sampling_rate: float,
    num_mel_bins: int,
    min_freq: float,
    max_freq: float,
    power_to_db: bool,
    top_db: float,
    mag_exp: float,
    min_power: float,
    ref_power: float,
) -> Value:
    x = as_floats(call, inputs)
    parts = centered_transform(call, x, sequence_length, sequence_stride, fft_length, window)
    power = _power(*parts) if mag_exp == 2 else tf.Pow(_power(*parts), mag_exp / 2)
    check_table(fft_length // 2, num_mel_bins)
    frequencies = np.linspace(0, sampling_rate / 2, fft_length // 2 + 1)
    y = matmul(
        power, constant(_mel_bands(frequencies, min_freq, max_freq, num_mel_bins), x.element)
    )
    if power_to_db:
        reference = 10 * math.log10(max(abs(ref_power), min_power))
        y = tf.Log(tf.Maximum(y, min_power)) * _DECIBELS - reference
        y = tf.Maximum(y, tf.Max(y, axes_of(y, None)) - top_db)  # That of the whole batch.
    return move_axis(y, -1, -2)


def _kernels(config: Config) -> str:
    mode = config["mode"]
    return f"{mode}_kernel" if mode in ("real", "imag") else "real_kernel imag_kernel"


def _combined(parts: list[Value], mode: str, bins: int) -> Value:
    if choice(mode, "real imag stft angle psd magnitude log", "mode") in ("real", "imag", "stft"):
        return concatenate(parts, -1)
    real, imaginary = parts
    if mode == "angle":
        return tf.Atan2(imaginary, real)
    power = _power(real, imaginary)
    if mode == "psd":  # The inner bins stand for negative frequencies too.
        return power * constant([1, *[2] * (bins - 2), 1], power.element)
    magnitude = tf.Sqrt(tf.Maximum(power, EPSILON))
    return tf.Log(magnitude) if mode == "log" else magnitude


@layer("STFTSpectrogram", weights=_kernels, since=(3,), ignores="window periodic scaling")
def _stft_spectrogram(
    call: Call,
    inputs: Value,
    *,
    mode: str,
    frame_length: int,
    frame_step: int | None,
    fft_length: int | None,
    padding: str,
    expand_dims: bool,
    data_format: str | None,
) -> Value:
    """The window and the scaling are in its kernels, which can be trained."""
    is_first = is_channels_first(data_format)
    x = inputs if is_first else move_axis(inputs, -1, 1)
    batch, channels, length = sizes_of(x)
    signals = reshape_to(x, [multiply([batch, channels]), length, 1])
    bins = (fft_length or 1 << (frame_length - 1).bit_length()) // 2 + 1
    kernels = [call.weight(slot.name, frame_length, 1, bins) for slot in call.layer.slots]
    step = frame_step or frame_length // 2
    y = _combined([convolve(signals, kernel, step, padding) for kernel in kernels], mode, bins)
    _, frames, width = sizes_of(y)
    y = reshape_to(y, [batch, channels, frames, width])
    if expand_dims:
        return y if is_first else move_axis(y, 1, -1)
    if is_first:
        return reshape_to(move_axis(y, 2, 3), [batch, multiply([channels, width]), frames])
    return reshape_to(move_axis(y, 1, 2), [batch, frames, multiply([channels, width])])
