"""The spectrogram and the cepstral coefficients that speech models start with."""

from typing import Any

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, Inferred, Semantics, Value
from tflower.ir.types import F32
from tflower.kernels.checks import of_rank, require

LEAST_ENERGY = 1e-12
"""Of a band, so that its logarithm is finite."""
_LARGEST_TABLE = 1 << 22


def transform_length(window_size: int) -> int:
    return 1 << (window_size - 1).bit_length()


def hann_window(size: int) -> Any:
    return 0.5 - 0.5 * np.cos(np.arange(size) * (2 * np.pi / size))


def _infer_spectrogram(x: Value, window_size: int, stride: int, **_: bool) -> Inferred:
    require(x.element is F32, f"needs f32, not {x.element}")
    require(2 <= window_size <= _LARGEST_TABLE, f"cannot have a window_size of {window_size}")
    require(1 <= stride <= _LARGEST_TABLE, f"cannot have a stride of {stride}")
    samples, channels = of_rank(x, 2, "input")
    frames = max((samples - window_size) // stride + 1, 0) if isinstance(samples, int) else UNKNOWN
    return F32, (channels, frames, transform_length(window_size) // 2 + 1)


def _spectrogram(x: Array, window_size: int, stride: int, magnitude_squared: bool) -> Any:
    starts = np.arange(0, len(x) - window_size + 1, stride)
    frames = x.T[:, starts[:, None] + np.arange(window_size)] * hann_window(window_size)
    magnitudes = np.abs(np.fft.rfft(frames, transform_length(window_size)))
    return magnitudes**2 if magnitude_squared else magnitudes


def _mel(hertz: Any) -> Any:
    return 1127 * np.log1p(hertz / 700)


def cepstrum_matrices(
    bins: int,
    sample_rate: int,
    lower_frequency_limit: float,
    upper_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> tuple[Array, Array]:
    """From frequencies to triangular bands, and from the bands' logarithms to coefficients."""
    low, high, bands = lower_frequency_limit, upper_frequency_limit, filterbank_channel_count
    require(bins > 1 and sample_rate > 0, "needs two frequencies or more, and a positive rate")
    require(max(bins, bands) * bands <= _LARGEST_TABLE, "its filter bank is too large")
    spacing, places = sample_rate / 2 / (bins - 1), np.arange(bins)[:, None]
    require(high / spacing < bins, "its upper_frequency_limit is over half the sample rate")
    edges, width = np.linspace(_mel(low), _mel(high), bands + 2, retstep=True)
    triangles = np.maximum(1 - np.abs(_mel(places * spacing) - edges[1:-1]) / width, 0)
    angles = np.outer(np.arange(bands) + 0.5, np.arange(dct_coefficient_count)) * (np.pi / bands)
    return triangles * (places >= int(low / spacing + 1.5)), np.cos(angles) * np.sqrt(2 / bands)


def _infer_mfcc(power: Value, sample_rate: Value, **attrs: Any) -> Inferred:
    require(power.element is F32, f"needs f32, not {power.element}")
    of_rank(sample_rate, 0, "sample_rate")
    rises = 0 <= attrs["lower_frequency_limit"] < attrs["upper_frequency_limit"]
    require(rises, "its range of frequencies is empty, or starts below 0")
    count = attrs["dct_coefficient_count"]
    require(1 <= count <= attrs["filterbank_channel_count"], f"cannot give {count} coefficients")
    return F32, (*of_rank(power, 3, "spectrogram")[:2], count)


def _mfcc(power: Array, sample_rate: Array, **attrs: Any) -> Any:
    bands, cosines = cepstrum_matrices(power.shape[2], int(sample_rate), **attrs)
    return np.log(np.maximum(np.sqrt(power) @ bands, LEAST_ENERGY)) @ cosines


AUDIO_SPECTROGRAM = Semantics(_infer_spectrogram, _spectrogram)
MFCC = Semantics(_infer_mfcc, _mfcc, effects=Effect.MAY_FAIL)
