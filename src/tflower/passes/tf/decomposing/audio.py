"""Audio features, as a Fourier transform and matrix products."""

import math

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, ranked_shape, reshape_to, sizes_of, vector_of
from tflower.ir import InvalidOp, Operation, Value, dense
from tflower.ir.types import F32
from tflower.kernels import audio as k
from tflower.passes.tf.positions import count_up_to, minus, most, quotient
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)


def _frames(x: Value, size: int, stride: int) -> Value:
    """They are gathered in the longest pieces that they share, to keep the indices few."""
    (samples, channels), piece = sizes_of(x), math.gcd(size, stride)
    count, pieces = (
        most(quotient(minus(samples, size - stride), stride), 0),
        quotient(samples, piece),
    )
    whole = tf.Slice(x, [0, 0], vector_of([multiply([pieces, piece]), channels]))
    table = reshape_to(tf.Transpose(whole, [1, 0]), [channels, pieces, piece])
    places = tf.ExpandDims(count_up_to(count) * (stride // piece), 1) + count_up_to(size // piece)
    return reshape_to(tf.GatherV2(table, places, 1), [channels, count, size])


@rules(tf.AudioSpectrogram)
def transform_the_frames(
    x: Value, window_size: int, stride: int, magnitude_squared: bool
) -> Replacement:
    length = k.transform_length(window_size)
    frames = _frames(x, window_size, stride) * dense(k.hann_window(window_size), F32)
    padded = tf.Pad(frames, [[0, 0], [0, 0], [0, length - window_size]])
    magnitudes = tf.ComplexAbs(tf.RFFT(padded, [length]))
    return tf.Square(magnitudes) if magnitude_squared else magnitudes


@rules(tf.Mfcc)
def apply_filter_bank_and_cosines(op: Operation, power: Value, sample_rate: Value) -> Replacement:
    bins, rate = ranked_shape(power)[2], sample_rate.ints()
    if not (rate and isinstance(bins, int)):
        raise Unsupported("its sample rate, or the number of its frequencies, is not a constant")
    try:
        bands, cosines = k.cepstrum_matrices(bins, rate[0], **op.attrs)
    except InvalidOp as problem:
        raise Unsupported(str(problem)) from None
    energies = tf.BatchMatMulV2(tf.Sqrt(power), dense(bands, F32))
    return tf.BatchMatMulV2(tf.Log(tf.Maximum(energies, k.LEAST_ENERGY)), dense(cosines, F32))
