from functools import partial

from tests.formats.keras.cases import case, floats, ints

predicted = partial(case, predicted=True, generations=[3])


@predicted(floats(None, 40), ints(30, low=-99, high=99, dtype="int16"), floats(None, None))
def mel_spectrogram(k, x, unbatched, dynamic):
    make = partial(k.layers.MelSpectrogram, num_mel_bins=3)
    return [
        make(16, 6, top_db=8.0, ref_power=-2.0)(x),
        make(16, 8, 11, "hamming", 8000, min_freq=300, max_freq=3000, power_to_db=False)(unbatched),
        make(12, 4, 8, mag_exp=1.0, min_power=0.8)(x),
        make(8, 2, window=None)(dynamic),
    ]


@predicted(floats(None, None, 2), floats(1, 9, 1), floats(None, 2, 9))
def stft_spectrogram(k, x, mono, first):
    make = partial(k.layers.STFTSpectrogram, frame_length=4)
    in_front = partial(make, data_format="channels_first")
    return [
        *(make(mode)(mono) for mode in ("magnitude", "real", "imag", "angle")),
        make("log", frame_step=3, fft_length=8, padding="same")(x),
        make("psd", expand_dims=True)(x),
        in_front("stft")(first),
        in_front("real", frame_length=5, expand_dims=True)(first),
    ]
