"""Philox 4x32-10, from which TensorFlow and LiteRT draw their random bits."""

from typing import NamedTuple

import numpy as np

from tflower.ir import Array

ROUNDS = 10
MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
SCRAMBLING_KEY = 0x02461E293EC8F720
BLOCK_WORDS = 4

_WORD, _LONG = 1 << 32, 1 << 64


class Stream(NamedTuple):
    """Each value of the 128-bit counter gives one block of words."""

    key: int
    counter: int

    @staticmethod
    def of(key: Array, counter: Array) -> "Stream":
        """From 64-bit integers, the lower half of the counter first."""
        low, high = (int(half) % _LONG for half in counter[:2])
        return Stream(int(key[0]) % _LONG, high * _LONG + low)

    @staticmethod
    def scrambled(seed: Array) -> "Stream":
        """Seeds that are close to each other give streams that are not."""
        mixed = Stream.of(np.array([SCRAMBLING_KEY]), seed).words(BLOCK_WORDS).view(np.uint64)
        return Stream(int(mixed[0]), int(mixed[1]) * _LONG)

    def halves(self) -> Array:
        return np.array([self.counter % _LONG, self.counter // _LONG % _LONG], np.uint64)

    def skip(self, blocks: int) -> "Stream":
        return Stream(self.key, self.counter + blocks)

    def words(self, count: int) -> Array:
        return self.blocks(np.arange(-(-count // BLOCK_WORDS))).ravel()[:count]

    def blocks(self, offsets: Array) -> Array:
        start, high = self.halves()
        low = start + offsets.astype(np.uint64)
        counters = np.stack([low, high + (low < start)], -1).view(np.uint32)
        even, odd = counters[..., 0::2], counters[..., 1::2]
        key = np.array([self.key % _WORD, self.key // _WORD], np.uint32)
        for _ in range(ROUNDS):
            products = (even * np.array(MULTIPLIERS, np.uint64))[..., ::-1]
            even, odd = (products >> 32).astype(np.uint32) ^ odd ^ key, products.astype(np.uint32)
            key = key + np.array(KEY_STEPS, np.uint32)
        return np.stack([even, odd], -1).reshape(counters.shape)
