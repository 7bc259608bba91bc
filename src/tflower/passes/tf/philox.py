"""Philox in integer ops, which wrap around. A word is an i32, and a pair of them an i64."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.stateless import PHILOX_ON_A_CPU
from tflower.ir import Value, dense
from tflower.ir.types import I32, I64, U32
from tflower.kernels import philox
from tflower.rewrite import Unsupported

_LEAST, _MOST = -(2**63), 2**63 - 1


def require_philox(alg: Value) -> None:
    if (alg.ints() or (None,))[0] not in PHILOX_ON_A_CPU:
        raise Unsupported("its algorithm must be a constant, and Philox")


def _unsigned(words: Value) -> Value:
    """As i64."""
    return tf.Cast(tf.Bitcast(words, type=U32), DstT=I64)


class Stream(NamedTuple):
    key: Value
    """One i64, in a vector."""
    counter: Value
    """Two, the lower half first."""

    @staticmethod
    def scrambled(seed: Value) -> Stream:
        key = tf.DIALECT.make_constant(dense([philox.SCRAMBLING_KEY], I64))
        block = _encrypted(tf.Reshape(tf.Cast(seed, DstT=I64), [1, 2]), key)
        mixed = tf.Bitcast(tf.Reshape(block, [2, 2]), type=I64)
        return Stream(tf.Slice(mixed, [0], [1]), mixed * dense([0, 1], I64))

    def counters(self, offsets: Value) -> Value:
        """With a last axis more, for the two halves. No offset may be negative."""
        start, high = tf.Unpack.build([self.counter], {"num": 2}).results
        low = start + tf.Cast(offsets, DstT=I64)
        carries = tf.LogicalAnd(tf.Less(start, 0), tf.GreaterEqual(low, 0))
        return tf.Pack(low, high + tf.Cast(carries, DstT=I64), axis=offsets.rank)

    def blocks(self, offsets: Value) -> Value:
        """The words of the blocks at a vector of offsets, in one vector."""
        return tf.Reshape(_encrypted(self.counters(offsets), self.key), [-1])


def _halves(longs: Value) -> list[Value]:
    return tf.Unpack.build([tf.Bitcast(longs, type=I32)], {"num": 2, "axis": 2}).results


def _encrypted(counters: Value, key: Value) -> Value:
    """Each row of two i64 becomes a block of 2 by 2 words."""
    steps = np.outer(range(philox.ROUNDS), philox.KEY_STEPS).astype(np.int32)
    keys = tf.Bitcast(key, type=I32) + steps
    multipliers = dense(philox.MULTIPLIERS[::-1], I64)
    even, odd = _halves(counters)
    for round_key in tf.Unpack.build([keys], {"num": philox.ROUNDS}).results:
        low, high = _halves(_unsigned(tf.ReverseV2(even, [1])) * multipliers)
        even, odd = tf.BitwiseXor(tf.BitwiseXor(high, odd), round_key), low
    return tf.Pack(even, odd, axis=2)


def within(bits: Value, low: Value, high: Value) -> Value:
    """`low` plus the remainder of `bits` by the width of the range, both taken as unsigned."""
    if bits.element is I64:
        return _unsigned_remainder(bits, high - low) + low
    start = tf.Cast(low, DstT=I64)
    return tf.Cast(tf.FloorMod(_unsigned(bits), tf.Cast(high, DstT=I64) - start) + start, DstT=I32)


def _unsigned_remainder(x: Value, width: Value) -> Value:
    def reduced(small: Value) -> Value:
        """For a number that is less than twice the width."""
        return tf.SelectV2(tf.Less(small + _LEAST, width + _LEAST), small, small - width)

    is_narrow = tf.Greater(width, 0)
    divisor = tf.SelectV2(is_narrow, width, 1)
    # A negative number stands for one that is larger by 2^64, whose remainder this is.
    excess = reduced(reduced(tf.FloorMod(_MOST, divisor) + 1) * 2)
    rest = tf.FloorMod(x, divisor) + tf.SelectV2(tf.Less(x, 0), excess, 0)
    return reduced(tf.SelectV2(is_narrow, rest, x))
