"""Ops that draw other numbers at each call."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.interpreter import Interpreter
from tflower.ir import Array, Effect, ElementType, Inferred, Operation, Semantics
from tflower.kernels import distributions
from tflower.kernels.philox import Stream

Distribution = Callable[[Stream, int, ElementType], Any]

BLOCKS_PER_NUMBER = 256


class Generator:
    """The stream of one op, which goes on from call to call. Seeds of 0 ask for any stream."""

    def __init__(self, seed: int, seed2: int) -> None:
        seeds = (
            (seed, seed2) if seed or seed2 else np.random.default_rng().integers(1 << 63, size=2)
        )
        self._stream = Stream.of(np.array(seeds[:1]), np.array([0, seeds[1]]))

    def reserve(self, blocks: int) -> Stream:
        reserved, self._stream = self._stream, self._stream.skip(blocks)
        return reserved


def drawing(infer: Callable[..., Inferred], draw: Callable[..., Any], **traits: Any) -> Semantics:
    """`draw` takes a generator, the type of the result, and the operands."""

    def interpret(interpreter: Interpreter, op: Operation, *operands: Array) -> list[Any]:
        unused = Generator(op.attrs["seed"], op.attrs["seed2"])
        generator = interpreter.variables.setdefault(f"generator {id(op)}", unused)
        with np.errstate(all="ignore"):
            drawn = draw(generator, op.result.element, *operands)
        return [np.asarray(drawn).astype(op.result.element.dtype)]

    return Semantics(infer, interpret=interpret, effects=Effect.RANDOM, **traits)


def filling(
    distribution: Distribution, blocks_per_number: float = BLOCKS_PER_NUMBER
) -> Callable[[Generator, ElementType, Array], Any]:
    """TensorFlow skips far more blocks than it uses."""

    def draw(generator: Generator, element: ElementType, shape: Array) -> Any:
        count = math.prod(shape.tolist())
        stream = generator.reserve(math.ceil(count * blocks_per_number))
        return distribution(stream, count, element).reshape(shape.tolist())

    return draw


def draw_categories(generator: Generator, _: ElementType, logits: Array, count: Array) -> Any:
    rounded_up = -(-int(count) // 4) * 4
    stream = generator.reserve(len(logits) * rounded_up * 2 * BLOCKS_PER_NUMBER)
    return distributions.categories(stream, logits, int(count))
