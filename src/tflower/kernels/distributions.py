"""How TensorFlow turns a stream of random bits into numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.ir import Array, ElementType
from tflower.ir.types import BF16, F16, F32, F64
from tflower.kernels.checks import require
from tflower.kernels.philox import BLOCK_WORDS, Stream

MANTISSA_BITS = {F16: 10, BF16: 7, F32: 23, F64: 52}
LEAST_FRACTION = 1e-7
"""It keeps a logarithm finite."""
TRUNCATION = 2
BLOCKS_FOR_RETRIES = 64
"""Set aside for each truncated normal number."""
TRIES = 16
"""Among as many normal numbers, fewer than 4 are inside the bounds once in 10^14 times."""


def words_for(element: ElementType) -> int:
    return 2 if element.dtype.itemsize == 8 else 1


def working_type(element: ElementType) -> ElementType:
    return F64 if element is F64 else F32


def _fractions(words: Array, element: ElementType) -> Any:
    bits: Array = words.astype(np.uint64)
    if element is F64:
        bits = bits[..., 0::2] << 32 | bits[..., 1::2]
    scale = 1 << MANTISSA_BITS[element]
    return (bits % scale / scale).astype(working_type(element).dtype)


def _box_muller(words: Array, element: ElementType) -> Any:
    fractions = _fractions(words, working_type(element))

    def rounded(function: Callable[[Array], Any], x: Array) -> Any:
        """numpy's functions of single precision are less exact than C's."""
        return function(x.astype(float)).astype(x.dtype)

    radii = np.sqrt(-2 * rounded(np.log, np.maximum(fractions[..., 0::2], LEAST_FRACTION)))
    angles = rounded(lambda turns: turns * (2 * math.pi), fractions[..., 1::2])
    pairs = [rounded(np.sin, angles) * radii, rounded(np.cos, angles) * radii]
    return np.stack(pairs, -1).reshape(fractions.shape)


def uniform(stream: Stream, count: int, element: ElementType) -> Any:
    return _fractions(stream.words(count * words_for(element)), element)


def normal(stream: Stream, count: int, element: ElementType) -> Any:
    return _box_muller(stream.words((count + count % 2) * words_for(element)), element)[:count]


def truncated_normal(stream: Stream, count: int, element: ElementType) -> Any:
    """Each group of numbers is the first that are inside the bounds, in a stream of its own."""
    group, tried_words = BLOCK_WORDS // words_for(element), TRIES * words_for(element)
    starts = np.arange(0, count, group) * BLOCKS_FOR_RETRIES
    blocks = stream.blocks(starts[:, None] + np.arange(tried_words // BLOCK_WORDS))
    tries = _box_muller(blocks.reshape(-1, tried_words), element)
    order = np.argsort(np.abs(tries) >= TRUNCATION, kind="stable")
    return np.take_along_axis(tries, order[:, :group], 1).ravel()[:count]


def any_integers(stream: Stream, count: int, element: ElementType) -> Any:
    return stream.words(count * words_for(element)).view(element.dtype)


def within(bits: Array, low: Array, high: Array) -> Any:
    require(low < high or not bits.size, f"its range from {low} to {high} is empty")
    unsigned = np.dtype(f"u{bits.itemsize}")
    width = np.array(max(int(high) - int(low), 1), unsigned)
    return (bits.view(unsigned) % width).view(bits.dtype) + low


def categories(stream: Stream, logits: Array, count: int) -> Any:
    """Logits that are not finite are never drawn."""
    require(logits.shape[1] > 0, "needs at least one class")
    finite = np.where(np.isfinite(logits), logits.astype(float), -np.inf)
    sums = np.nan_to_num(np.exp(finite - finite.max(1, keepdims=True))).cumsum(1)
    drawn = uniform(stream, len(logits) * count, F64).reshape(len(logits), count) * sums[:, -1:]
    found = [np.searchsorted(*row, "right") for row in zip(sums, drawn, strict=True)]
    return np.reshape(found, drawn.shape)
