import numpy as np
import tensorflow as tf

from tests.recorded.recording import Drawn, case, floats, op, raw


def complexes(*shape):
    return Drawn(shape, np.complex64, -4, 4)


def at_lengths(name, x, *choices):
    case(name, lambda x: [raw(name)(x, lengths) for lengths in choices], x)


def round_trip(x):
    window = tf.signal.inverse_stft_window_fn(4)
    return tf.signal.inverse_stft(tf.signal.stft(x, 12, 4), 12, 4, window_fn=window)


def record():
    for name in ("FFT", "IFFT"):
        op(name, complexes(None, 6))
        op(f"{name}2D", complexes(3, 4))
        op(f"{name}3D", complexes(2, 3, 5))
    op("IFFT", complexes(2, None))
    at_lengths("RFFT", floats(None, 9), [1], [2], [7], [8])
    at_lengths("IRFFT", complexes(2, 5), [1], [2], [7], [8])
    at_lengths("RFFT2D", floats(None, 4, 9), [4, 8], [3, 4], [2, 5])
    at_lengths("IRFFT2D", complexes(2, 4, 5), [4, 8], [3, 4], [2, 5])
    op("RFFT3D", floats(4, 4, 5), [3, 2, 4])
    op("IRFFT3D", complexes(4, 3, 3), [3, 2, 5])
    op("RFFT", floats(600), [600])  # By factors.
    op("FFT", complexes(367))  # A prime.
    case("padded", lambda x: tf.signal.rfft(x, [6]), floats(2, None))
    case("of_any_length", lambda x: tf.signal.irfft(tf.signal.rfft(x)), floats(2, None))
    case("stft", round_trip, floats(None, 24))
    case("mfcc", tf.signal.mfccs_from_log_mel_spectrograms, floats(None, 10))
    case("dct", lambda x: [tf.signal.dct(x, kind) for kind in (1, 2, 3, 4)], floats(2, 5))
