"""Ops that draw other numbers at each call.

TensorFlow's stream for the last three cannot be had from LiteRT's builtins. Their reference draws
as their lowering does, so that with seeds set the two can be compared.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.ir import Array, ElementType, Inferred, OpDef, Value
from tflower.ir.attributes import result_element
from tflower.ir.types import F32, I32, I64
from tflower.kernels import distributions
from tflower.kernels.checks import as_shape, indices, of_rank, require, same_element, shape_operand
from tflower.kernels.random import Generator, draw_categories, drawing, filling

STATEFUL: set[OpDef] = set()
STATEFUL_TRIES = 6
"""As many normal numbers are all outside the bounds once in 10^8 times, and then 0 is taken."""
PIECE_BITS = 16
"""What one uniform float gives of a random integer."""

_uniform, _normal = filling(distributions.uniform), filling(distributions.normal)


def infer_floats(shape: Value, *_: Value, dtype: ElementType, **__: Any) -> Inferred:
    require(dtype in distributions.MANTISSA_BITS, f"gives floats, not {dtype}")
    of_rank(shape, 1, "shape")
    return dtype, shape_operand(shape)


def infer_bounded(shape: Value, *operands: Value, **_: Any) -> Inferred:
    """The bounds come last."""
    low, high = operands[-2:]
    element = same_element(low, high)
    require(element in (I32, I64), f"gives i32 or i64, not {element}")
    of_rank(shape, 1, "shape")
    of_rank(low, 0, "minval")
    of_rank(high, 0, "maxval")
    return element, shape_operand(shape)


def _infer_multinomial(
    logits: Value, count: Value, output_dtype: ElementType, **_: Any
) -> Inferred:
    require(logits.element.is_float, f"its logits must be floats, not {logits.element}")
    require(output_dtype in (I32, I64), f"gives i32 or i64, not {output_dtype}")
    of_rank(count, 0, "num_samples")
    return output_dtype, as_shape((of_rank(logits, 2, "logits")[0], *indices(count, 1)))


def _truncated_normal(generator: Generator, _: ElementType, shape: Array) -> Any:
    tries = _normal(generator, F32, np.array([STATEFUL_TRIES, *shape]))
    return np.select(np.abs(tries) < distributions.TRUNCATION, tries)


def _integers(generator: Generator, _: ElementType, shape: Array, low: Array, high: Array) -> Any:
    count = math.prod(shape.tolist()) * low.itemsize * 8 // PIECE_BITS
    pieces = _uniform(generator, F32, np.array([count])) * (1 << PIECE_BITS)
    bits = pieces.astype(np.uint16).view(low.dtype).reshape(shape.tolist())
    return distributions.within(bits, low, high)


def _shuffled(generator: Generator, _: ElementType, x: Array) -> Any:
    if not x.ndim:
        return x
    return x[np.argsort(-_uniform(generator, F32, np.array([len(x)])), kind="stable")]


def _seeded(
    name: str, operands: str, infer: Callable[..., Inferred], draw: Callable[..., Any], **attrs: Any
) -> OpDef:
    definition = declare(name, operands, drawing(infer, draw), **attrs, seed=0, seed2=0)
    STATEFUL.add(definition)
    return definition


RandomUniform = _seeded("RandomUniform", "shape", infer_floats, _uniform, dtype=result_element())
RandomStandardNormal = _seeded(
    "RandomStandardNormal", "shape", infer_floats, _normal, dtype=result_element()
)
Multinomial = _seeded(
    "Multinomial",
    "logits count",
    _infer_multinomial,
    draw_categories,
    output_dtype=result_element(I64),
)
TruncatedNormal = _seeded(
    "TruncatedNormal", "shape", infer_floats, _truncated_normal, dtype=result_element()
)
RandomUniformInt = _seeded("RandomUniformInt", "shape low high", infer_bounded, _integers)
RandomShuffle = _seeded("RandomShuffle", "x", lambda x, **_: (x.element, x.shape), _shuffled)
