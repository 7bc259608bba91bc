"""The spectrogram and the cepstral coefficients that speech models start with."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import audio as k

AudioSpectrogram = declare(
    "AudioSpectrogram",
    "x",
    k.AUDIO_SPECTROGRAM,
    window_size=int,
    stride=int,
    magnitude_squared=False,
)
Mfcc = declare(
    "Mfcc",
    "power sample_rate",
    k.MFCC,
    upper_frequency_limit=4000.0,
    lower_frequency_limit=20.0,
    filterbank_channel_count=40,
    dct_coefficient_count=13,
)
