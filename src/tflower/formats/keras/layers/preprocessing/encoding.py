"""Layers that put numbers into categories, and encode those."""

from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import ranked_shape
from tflower.errors import Unsupported
from tflower.formats.keras.building import as_indices, choice, constant, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import rounded
from tflower.formats.keras.kinds import Config, layer
from tflower.formats.keras.layers.preprocessing.casting import as_computed
from tflower.ir import Array, ElementType, Value
from tflower.ir.types import F32, I32, I64

_LARGEST_ONE_HOT = 1 << 14
"""Up to this many numbers for a row, adding them up takes far fewer ops than counting."""


def encode(
    call: Call,
    labels: Value,
    mode: str,
    depth: int,
    element: ElementType,
    weights: Value | None = None,
    squeezes: bool = True,
) -> Value:
    """A label of `depth` or more counts for nothing. A last axis of 1 gives way to `one_hot`'s."""
    if choice(mode, "int one_hot multi_hot count", "output_mode") == "int":
        return call.typed(labels, element)
    labels = as_indices(labels if rank_of(labels) else tf.ExpandDims(labels, 0))
    length = ranked_shape(labels)[-1]
    is_small = isinstance(length, int) and length * depth <= _LARGEST_ONE_HOT
    if mode != "one_hot" and rank_of(labels) <= 2 and not is_small:
        amounts = constant([], F32) if weights is None else weights
        counts = tf.DenseBincount(
            cast_to(labels, I32), depth, amounts, binary_output=mode != "count"
        )
        return call.typed(counts, element)
    is_column = length == 1 and (rank_of(labels) > 1 or call.generation == 2)
    if mode == "one_hot" and squeezes and is_column:
        labels = tf.Squeeze(labels, squeeze_dims=(-1,))
    y = tf.OneHot(labels, depth, constant(1, F32), constant(0, F32))
    if weights is not None:
        y = cast_to(y, weights.element) * tf.ExpandDims(weights, -1)
    if mode != "one_hot":
        y = (tf.Sum if mode == "count" else tf.Max)(y, min(rank_of(labels) - 1, 1))
    return call.typed(y, element)


def _squeezes(call: Call) -> bool:
    return not (3,) <= call.version < (3, 4)


@layer("CategoryEncoding", autocast=False)
def _category_encoding(
    call: Call,
    inputs: Value,
    count_weights: Value | None = None,
    *,
    num_tokens: int,
    output_mode: str,
) -> Value:
    mode = "multi_hot" if output_mode == "binary" else output_mode
    weights = None if count_weights is None else call.floats(count_weights)
    # Keras 3 gives it the type of weights, not that of computing.
    is_wide = call.generation == 3 and "mixed_" in str(call.layer.config.get("dtype"))
    element = F32 if is_wide else call.policy or F32
    labels = rounded(inputs, call.element_of(inputs))
    return encode(call, labels, mode, num_tokens, element, weights, _squeezes(call))


def _summary(config: Config) -> str:
    """Keras 3 writes the boundaries that it has learnt into the configuration."""
    return "| summary" if config["bin_boundaries"] is None else ""


def _quantiles(summary: Array, count: int) -> Array:
    """Where equal shares of the adapted data end. `summary` has values, then their weights."""
    (values, weights), share = summary, 1 / count
    if len(values) * share >= 1:
        totals = weights.cumsum()
        values = np.interp(share + np.arange(0, 1, share), totals / totals[-1], values)
    return np.asarray(values[:-1])


@layer("Discretization", weights=_summary, autocast=False, ignores="epsilon")
def _discretization(
    call: Call, inputs: Value, *, bin_boundaries: Any, num_bins: Any, output_mode: str = "int"
) -> Value:
    if bin_boundaries is None:
        bin_boundaries = _quantiles(call.stored("summary", 2, None).array(), num_bins)
    boundaries, element = np.asarray(bin_boundaries, np.float32), call.policy or F32
    x = inputs
    if element.is_float and (x.element.is_float or call.generation == 3):
        x = as_computed(call, x)
    elif not x.element.is_float:
        x = as_indices(x)
    elif call.generation == 3 and ((boundaries <= 0) | (boundaries % 1 != 0)).any():
        raise Unsupported(
            "its type is of integers, so Keras truncates its inputs in predict() but not in a call"
        )
    if output_mode == "int" and (call.version >= (3, 12) or call.version < (2, 8)):
        element = I32 if call.generation == 3 else I64
    labels = tf.Bucketize(x, boundaries=tuple(boundaries.tolist()))
    return encode(call, labels, output_mode, len(boundaries) + 1, element, None, _squeezes(call))
