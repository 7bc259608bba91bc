"""Ops whose random numbers are a function of a seed, or of a key and a counter."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.random import infer_bounded, infer_floats
from tflower.dialects.tf.state import held_by
from tflower.interpreter import Interpreter
from tflower.ir import (
    Array,
    Effect,
    ElementType,
    Inferred,
    OpDef,
    Operation,
    Semantics,
    TensorType,
    Value,
)
from tflower.ir.attributes import result_element
from tflower.ir.types import F32, I32, I64, U32, U64, element_of
from tflower.kernels import distributions
from tflower.kernels.checks import equal_size, of_rank, require, shape_operand
from tflower.kernels.philox import Stream
from tflower.kernels.random import BLOCKS_PER_NUMBER, Distribution

PHILOX, _AUTO_SELECT = 1, 3
PHILOX_ON_A_CPU = (PHILOX, _AUTO_SELECT)

STATELESS: set[OpDef] = set()
"""The ops that give random numbers, and not only keys for them."""

_STATE = TensorType(I64, (3,))
_SEEDED, _KEYED = "shape seed", "shape key counter alg"


def _check_source(*operands: Value) -> None:
    if len(operands) == 1:
        (seed,) = operands
        require(seed.element in (I32, I64), f"its seed must be i32 or i64, not {seed.element}")
        equal_size(of_rank(seed, 1, "seed")[0], 2, "the size of its seed and 2")
        return
    key, counter, alg = operands
    require(key.element is counter.element is U64, "its key and counter must be ui64")
    equal_size(of_rank(key, 1, "key")[0], 1, "the size of its key and 1")
    of_rank(counter, 1, "counter")
    of_rank(alg, 0, "alg")


def _stream(*operands: Array) -> Stream:
    if len(operands) == 1:
        return Stream.scrambled(*operands)
    key, counter, alg = operands
    require(alg in PHILOX_ON_A_CPU, f"its algorithm {alg} is not Philox")
    return Stream.of(key, counter)


def _infer_any_integers(shape: Value, *_: Value, dtype: ElementType) -> Inferred:
    require(dtype in (I32, I64, U32, U64), f"gives integers of 32 or 64 bits, not {dtype}")
    of_rank(shape, 1, "shape")
    return dtype, shape_operand(shape)


def _filling(infer_result: Callable[..., Inferred], distribution: Distribution) -> Semantics:
    def infer(shape: Value, *source: Value, dtype: ElementType) -> Inferred:
        _check_source(*source)
        return infer_result(shape, dtype=dtype)

    def kernel(shape: Array, *source: Array, dtype: ElementType) -> Any:
        sizes = shape.tolist()
        return distribution(_stream(*source), math.prod(sizes), dtype).reshape(sizes)

    return Semantics(infer, kernel)


def _infer_bounded(shape: Value, *operands: Value) -> Inferred:
    _check_source(*operands[:-2])
    return infer_bounded(shape, *operands)


def _bounded(shape: Array, *operands: Array) -> Any:
    *source, low, high = operands
    assert _ANY_INTEGERS.kernel
    bits = _ANY_INTEGERS.kernel(shape, *source, dtype=element_of(low.dtype))
    return distributions.within(bits, low, high)


def _infer_key_counter(seed: Value) -> list[Inferred]:
    _check_source(seed)
    return [(U64, (1,)), (U64, (2,))]


def _key_counter(seed: Array) -> list[Any]:
    stream = Stream.scrambled(seed)
    return [np.array([stream.key], np.uint64), stream.halves()]


def _infer_read_and_skip(handle: Value, alg: Value, count: Value) -> Inferred:
    of_rank(alg, 0, "alg")
    of_rank(count, 0, "delta")
    require(count.element is U64, f"its delta must be ui64, not {count.element}")
    require(held_by(handle) == _STATE, f"its variable must be a {_STATE}, as Philox's state is")
    return I64, (3,)


def _read_and_skip(
    interpreter: Interpreter, _: Operation, name: str, alg: Array, count: Array
) -> list[Any]:
    state = interpreter.variables[name]
    later = _stream(state[2:], state[:2], alg).skip(int(count) * BLOCKS_PER_NUMBER % 2**64)
    interpreter.variables[name] = np.append(later.halves().view(np.int64), state[2])
    return [state]


_UNIFORM = _filling(infer_floats, distributions.uniform)
_NORMAL = _filling(infer_floats, distributions.normal)
_TRUNCATED = _filling(infer_floats, distributions.truncated_normal)
_ANY_INTEGERS = _filling(_infer_any_integers, distributions.any_integers)
_BOUNDED = Semantics(_infer_bounded, _bounded)


def _both_forms(name: str, semantics: Semantics, bounds: str = "", **attrs: Any) -> list[OpDef]:
    seeded = declare(name, f"{_SEEDED} {bounds}", semantics, **attrs)
    keyed = declare(f"{name}V2", f"{_KEYED} {bounds}", semantics, **attrs)
    STATELESS.update((seeded, keyed))
    return [seeded, keyed]


StatelessRandomUniform, StatelessRandomUniformV2 = _both_forms(
    "StatelessRandomUniform", _UNIFORM, dtype=result_element(F32)
)
StatelessRandomNormal, StatelessRandomNormalV2 = _both_forms(
    "StatelessRandomNormal", _NORMAL, dtype=result_element(F32)
)
StatelessTruncatedNormal, StatelessTruncatedNormalV2 = _both_forms(
    "StatelessTruncatedNormal", _TRUNCATED, dtype=result_element(F32)
)
StatelessRandomUniformFullInt, StatelessRandomUniformFullIntV2 = _both_forms(
    "StatelessRandomUniformFullInt", _ANY_INTEGERS, dtype=result_element(U64)
)
StatelessRandomUniformInt, StatelessRandomUniformIntV2 = _both_forms(
    "StatelessRandomUniformInt", _BOUNDED, "low high"
)
StatelessRandomGetKeyCounter = declare(
    "StatelessRandomGetKeyCounter",
    "seed",
    Semantics(_infer_key_counter, _key_counter),
    "key counter",
)
StatelessRandomGetKeyCounterAlg = declare(
    "StatelessRandomGetKeyCounterAlg",
    "seed",
    Semantics(
        lambda seed: [*_infer_key_counter(seed), (I32, ())],
        lambda seed: [*_key_counter(seed), PHILOX],
    ),
    "key counter alg",
)
StatelessRandomGetAlg = declare(
    "StatelessRandomGetAlg", "", Semantics(lambda: (I32, ()), lambda: PHILOX)
)
# A `tf.random.Generator` keeps its counter and key in a variable, and gives them to the ops above.
RngReadAndSkip = declare(
    "RngReadAndSkip",
    "handle alg count",
    Semantics(_infer_read_and_skip, interpret=_read_and_skip, effects=Effect.READS | Effect.WRITES),
)
