"""The discrete Fourier transform along the last axis, as matrix products of real numbers."""

import math

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import RunTimeSize, multiply, ranked_shape, reshape_to, sizes_of
from tflower.ir import Array, Value
from tflower.ir.types import I64
from tflower.passes.tf.complex import Parts
from tflower.rewrite import Unsupported

FORWARD, BACKWARD = -1, 1
"""The sign of the exponent."""

_LARGEST_MATRIX = 1 << 17
_LONGEST = 1 << 22
_BLOCK = 256


def dft(x: Parts, length: RunTimeSize, count: RunTimeSize, sign: int) -> Parts:
    """The first `count` frequencies of `x`, padded with zeros to `length`. Nothing is scaled."""
    given = ranked_shape(x.real)[-1]
    if not (isinstance(given, int) and isinstance(length, int) and isinstance(count, int)):
        return _by_blocks(x, length, count, sign)
    if not length:
        raise Unsupported("it is a transform of no points")
    if length > _LONGEST:
        raise Unsupported(f"a transform of {length} points needs tables that are too large")
    return _of_known_length(x, given, length, count, sign)


def cropped(x: Value, lengths: list[RunTimeSize]) -> Value:
    """The start of each of the last axes."""
    shape = ranked_shape(x)
    if list(shape[-len(lengths) :]) == lengths:
        return x
    sizes = [-1] * (len(shape) - len(lengths)) + lengths
    return tf.Slice(x, [0] * len(shape), tf.Pack(*sizes))


def _padded(x: Value, extra: RunTimeSize) -> Value:
    ends = tf.Pack(*[0] * (2 * len(ranked_shape(x)) - 1), extra)
    return tf.Pad(x, tf.Reshape(ends, [-1, 2]))


def _roots(powers: Array, length: int, sign: int) -> Array:
    """The remainder keeps a large angle exact, and rounding makes the zeros so."""
    roots: Array = np.exp(sign * 2j * math.pi / length * (powers % length))
    return roots.round(15)


def _root_matrix(x: Parts, rows: int, columns: int, length: int, sign: int) -> Parts:
    powers = np.outer(np.arange(rows), np.arange(columns))
    return Parts.constant(_roots(powers, length, sign), x.real.element)


def _of_known_length(x: Parts, given: int, length: int, count: int, sign: int) -> Parts:
    if given * count <= _LARGEST_MATRIX:
        return _times_matrix(x, _root_matrix(x, given, count, length, sign))
    factor = max(n for n in range(1, math.isqrt(length) + 1) if length % n == 0)
    if factor == 1:
        return _by_convolution(x, given, length, count, sign)
    whole = x.map(lambda part: _padded(part, length - given))
    return _by_factors(whole, factor, length // factor, sign).map(lambda y: cropped(y, [count]))


def _times_matrix(x: Parts, matrix: Parts) -> Parts:
    if x.real.rank != 1:
        return x.times(matrix, tf.BatchMatMulV2)
    row = x.map(lambda part: tf.ExpandDims(part, 0))
    return _times_matrix(row, matrix).map(lambda part: tf.Reshape(part, [-1]))


def _by_factors(x: Parts, rows: int, columns: int, sign: int) -> Parts:
    """Cooley and Tukey's way: as a table, the signal needs short transforms down and across."""

    def transposed(table: Parts) -> Parts:
        return table.map(lambda part: tf.Transpose(part, [0, 2, 1]))

    table = x.map(lambda part: tf.Reshape(part, [-1, rows, columns]))
    table = _of_known_length(transposed(table), rows, rows, rows, sign)
    table = table.times(_root_matrix(x, columns, rows, rows * columns, sign))
    table = _of_known_length(transposed(table), columns, columns, columns, sign)
    sizes = sizes_of(x.real)
    return transposed(table).map(lambda part: reshape_to(part, sizes))


def _by_convolution(x: Parts, given: int, length: int, count: int, sign: int) -> Parts:
    """Bluestein's way, for a prime: a convolution with a chirp, by transforms of a power of two."""

    def chirp(places: Array) -> Array:
        return _roots(places**2, 2 * length, sign)

    element, padded = x.real.element, 1 << (given + count).bit_length()
    lags = (np.arange(padded) + given) % padded - given
    response = np.fft.fft(chirp(lags).conj()) / padded
    x = x.times(Parts.constant(chirp(np.arange(given)), element))
    x = _of_known_length(x, given, padded, padded, FORWARD).times(Parts.constant(response, element))
    x = _of_known_length(x, padded, padded, count, BACKWARD)
    return x.times(Parts.constant(chirp(np.arange(count)), element))


def _by_blocks(x: Parts, length: RunTimeSize, count: RunTimeSize, sign: int) -> Parts:
    """For a length that is known only at run time, in quadratic time.

    One matrix serves every block of the signal, whose sums then only need a shift in phase.
    """
    element = x.real.element
    frequencies = tf.Cast(tf.Range(0, count, 1), DstT=I64)
    period = tf.Cast(tf.Maximum(length, 1), DstT=I64)

    def roots(places: Value) -> Parts:
        powers = tf.ExpandDims(tf.Cast(places, DstT=I64), 1) * frequencies
        turns = tf.Cast(tf.FloorMod(powers, period), DstT=element)
        angles = turns * (sign * 2 * math.pi / tf.Cast(period, DstT=element))
        return Parts(tf.Cos(angles), tf.Sin(angles))

    *batch, given = sizes_of(x.real)
    blocks = tf.FloorDiv(tf.AddV2(given, _BLOCK - 1), _BLOCK)
    table = x.map(lambda part: _padded(part, blocks * _BLOCK - given))
    table = table.map(lambda part: reshape_to(part, [multiply(batch), blocks, _BLOCK]))
    sums = table.times(roots(tf.Range(0, _BLOCK, 1)), tf.BatchMatMulV2)
    sums = sums.times(roots(tf.Range(0, blocks, 1) * _BLOCK))
    return sums.map(lambda part: reshape_to(tf.Sum(part, 1), [*batch, count]))
