"""Stateless random ops, with the very bits that TensorFlow draws.

These are fallbacks, so that the ops are still there to be warned of when lowering starts.
"""

import math
from collections.abc import Callable

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.stateless import PHILOX
from tflower.ir import ElementType, OpDef, Operation, Value, dense, one_of
from tflower.ir.types import F64, I32, I64, U64
from tflower.kernels import distributions
from tflower.kernels.distributions import TRIES, words_for, working_type
from tflower.kernels.philox import BLOCK_WORDS
from tflower.passes.tf.philox import Stream, require_philox, within
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)
fallbacks = RuleSet(tf.DIALECT)


def _stream(op: Operation) -> Stream:
    named = op.definition.named_operands(op.operands)
    if "seed" in named:
        return Stream.scrambled(named["seed"])
    require_philox(named["alg"])
    counter = tf.Bitcast(named["counter"], type=I64)
    return Stream(tf.Bitcast(named["key"], type=I64), tf.Slice(counter, [0], [2]))


def _counted(count: Value, group: int) -> Value:
    """The numbers of as many groups as `count` needs."""
    return tf.Range(0, tf.FloorDiv(count + (group - 1), group), 1)


def _words(stream: Stream, count: Value, element: ElementType) -> Value:
    """Whole blocks, enough for `count` numbers."""
    return stream.blocks(_counted(count, BLOCK_WORDS // words_for(element)))


def _fractions(words: Value, element: ElementType) -> Value:
    if element is F64:
        words = tf.Bitcast(tf.ReverseV2(tf.Reshape(words, [-1, 2]), [1]), type=I64)
    scale = 1 << distributions.MANTISSA_BITS[element]
    return tf.Cast(tf.FloorMod(words, scale), DstT=working_type(element)) * (1 / scale)


def _box_muller(words: Value, element: ElementType) -> Value:
    pairs = tf.Reshape(_fractions(words, working_type(element)), [-1, 2])
    first, second = tf.Unpack.build([pairs], {"num": 2, "axis": 1}).results
    radii = tf.Sqrt(tf.Log(tf.Maximum(first, distributions.LEAST_FRACTION)) * -2)
    angles = second * (2 * math.pi)
    return tf.Reshape(tf.Pack(tf.Sin(angles) * radii, tf.Cos(angles) * radii, axis=1), [-1])


def _uniform(stream: Stream, count: Value, element: ElementType) -> Value:
    return _fractions(_words(stream, count, element), element)


def _normal(stream: Stream, count: Value, element: ElementType) -> Value:
    return _box_muller(_words(stream, count, element), element)


def _truncated_normal(stream: Stream, count: Value, element: ElementType) -> Value:
    group = BLOCK_WORDS // words_for(element)
    starts = tf.Cast(_counted(count, group), DstT=I64) * (group * distributions.BLOCKS_FOR_RETRIES)
    offsets = tf.ExpandDims(starts, 1) + np.arange(TRIES // group, dtype=np.int64)
    words = stream.blocks(tf.Reshape(offsets, [-1]))
    tries = tf.Reshape(_box_muller(words, element), [-1, 1, TRIES])
    is_inside = tf.Cast(tf.Less(tf.Abs(tries), distributions.TRUNCATION), DstT=I32)
    turns = tf.Cumsum(is_inside, 2) * is_inside
    is_taken = tf.Equal(turns, np.arange(1, group + 1, dtype=np.int32)[:, None])
    return tf.Reshape(tf.Sum(tf.SelectV2(is_taken, tries, 0), 2), [-1])


def _integers(stream: Stream, count: Value, element: ElementType) -> Value:
    """They are signed."""
    words = _words(stream, count, element)
    return words if words_for(element) == 1 else tf.Bitcast(tf.Reshape(words, [-1, 2]), type=I64)


_Distribution = Callable[[Stream, Value, ElementType], Value]
_FLOATS: dict[OpDef, _Distribution] = {
    tf.StatelessRandomUniform: _uniform,
    tf.StatelessRandomUniformV2: _uniform,
    tf.StatelessRandomNormal: _normal,
    tf.StatelessRandomNormalV2: _normal,
    tf.StatelessTruncatedNormal: _truncated_normal,
    tf.StatelessTruncatedNormalV2: _truncated_normal,
}
_ANY_INTEGERS = (tf.StatelessRandomUniformFullInt, tf.StatelessRandomUniformFullIntV2)
_BOUNDED = (tf.StatelessRandomUniformInt, tf.StatelessRandomUniformIntV2)


def _drawn(op: Operation, distribution: _Distribution) -> Value:
    """In a vector."""
    count = tf.Prod(tf.Cast(op.operands[0], DstT=I32), 0)
    numbers = distribution(_stream(op), count, op.result.element)
    return tf.Slice(numbers, [0], tf.Pack(count))


@fallbacks(one_of(*_FLOATS)())
def draw_floats(op: Operation, shape: Value, dtype: ElementType) -> Replacement:
    return tf.Reshape(tf.Cast(_drawn(op, _FLOATS[op.definition]), DstT=dtype), shape)


@fallbacks(one_of(*_ANY_INTEGERS)())
def draw_any_integers(op: Operation, shape: Value, dtype: ElementType) -> Replacement:
    return tf.Bitcast(tf.Reshape(_drawn(op, _integers), shape), type=dtype)


@fallbacks(one_of(*_BOUNDED)())
def draw_bounded_integers(op: Operation, shape: Value, low: Value, high: Value) -> Replacement:
    return tf.Reshape(within(_drawn(op, _integers), low, high), shape)


def _philox() -> Value:
    return tf.DIALECT.make_constant(dense(PHILOX, I32))


@fallbacks(one_of(tf.StatelessRandomGetKeyCounter, tf.StatelessRandomGetKeyCounterAlg)())
def scramble_seed(op: Operation, seed: Value) -> Replacement:
    results = [*(tf.Bitcast(x, type=U64) for x in Stream.scrambled(seed)), _philox()]
    return results[: len(op.results)]


@rules(tf.StatelessRandomGetAlg)
def choose_philox() -> Replacement:
    return _philox()
