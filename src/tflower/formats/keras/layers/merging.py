"""Layers that make one tensor of several. The generations of Keras treat masks differently."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of, vector_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import axes_of, concatenate, constant, move_axis, rank_of, where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import for_division, inexact, promoted
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.normalization import to_unit_length
from tflower.formats.keras.nests import as_list
from tflower.ir import OpDef, Value
from tflower.ir.types import BOOL

Masks = list[Value | None]


def _of_one_type(call: Call, inputs: Any) -> list[Value]:
    """Only Keras 3 promotes them."""
    terms: list[Value] = as_list(inputs)
    if call.generation == 2:
        return terms
    if any(x.element.is_float for x in terms):
        return list(map(call.floats, terms))
    element = promoted(call, {x.element for x in terms}, set())
    return [cast_to(x, element) for x in terms]


def _masks(call: Call, inputs: Any) -> Masks:
    """Keras 3 overlooked the masks in a list until 3.4."""
    return [None if (3,) <= call.version < (3, 4) else call.mask_of(x) for x in as_list(inputs)]


def _aligned(terms: list[Value]) -> list[Value]:
    """A tensor of a lower rank gets new axes after the batch."""
    rank = max(map(rank_of, terms))
    return [reduce(tf.ExpandDims, [1] * (rank - rank_of(x)), x) for x in terms]


def _merged(
    combine: Callable[[list[Value], Masks], Value], call: Call, inputs: Sequence[Value]
) -> Value:
    terms = _of_one_type(call, inputs)
    masks = _masks(call, inputs)
    present = [mask for mask in masks if mask]
    if call.generation == 2:
        y = combine(_aligned(terms), [None] * len(terms))
        return call.with_mask(y, reduce(tf.LogicalAnd, present) if present else None)
    aligned = _aligned(terms)
    kept = [
        m and tf.ExpandDims(m, -1) if x is y else None
        for m, x, y in zip(masks, terms, aligned, strict=True)
    ]
    mask = reduce(tf.LogicalOr, present) if len(present) == len(masks) else None
    return call.with_mask(combine(aligned, kept), mask)


def _sum(terms: list[Value], _: Masks) -> Value:
    return reduce(tf.AddV2, terms)


def _average(terms: list[Value], _: Masks) -> Value:
    return for_division(reduce(tf.AddV2, terms)) / len(terms)


def _difference(terms: list[Value], _: Masks) -> Value:
    first, second = terms
    return first - second


def _product(terms: list[Value], masks: Masks) -> Value:
    """A masked factor is 1, and where all are masked the product is 0."""
    y = reduce(tf.Mul, [where(m, x, 1) if m else x for x, m in zip(terms, masks, strict=True)])
    return where(reduce(tf.LogicalOr, filter(None, masks)), y, 0) if all(masks) else y


def _extreme(definition: OpDef, terms: list[Value], masks: Masks) -> Value:
    """A masked value gives way to the others."""
    y, known = terms[0], masks[0]
    for x, mask in zip(terms[1:], masks[1:], strict=True):
        x = where(mask, x, y) if mask else x
        y = definition(where(known, y, x) if known else y, x)
        known = tf.LogicalOr(known, mask) if known and mask else None
    return y


_COMBINATIONS: dict[str, Callable[[list[Value], Masks], Value]] = {
    "Add": _sum,
    "Average": _average,
    "Subtract": _difference,
    "Multiply": _product,
    "Maximum": partial(_extreme, tf.Maximum),
    "Minimum": partial(_extreme, tf.Minimum),
}
for _name, _combine in _COMBINATIONS.items():
    layer(_name)(partial(_merged, _combine))


@layer("Concatenate")
def _concatenate(call: Call, inputs: Sequence[Value], *, axis: int) -> Value:
    parts = _of_one_type(call, inputs)
    masks = _masks(call, inputs)
    y = concatenate(parts, axis)
    if not any(masks):
        return y
    # Keras joins masks as large as the inputs, then reduces the last axis.
    join, reduction = (tf.LogicalOr, tf.Any) if call.generation == 3 else (tf.LogicalAnd, tf.All)
    steps = []
    for x, mask in zip(parts, masks, strict=True):
        mask = cast_to(mask, BOOL) if mask else tf.Fill(vector_of(sizes_of(x)[:-1]), constant(True))
        steps.append(reduction(mask, -1) if rank_of(mask) == rank_of(x) else mask)
    (axis,) = axes_of(y, axis)
    is_last = axis == rank_of(y) - 1
    return call.with_mask(y, reduce(join, steps) if is_last else concatenate(steps, axis))


@layer("Dot")
def _dot(call: Call, inputs: Sequence[Value], *, axes: Any, normalize: bool) -> Value:
    """Each sample's tensors are contracted along one axis each."""
    pair = _of_one_type(call, inputs)
    axes = [axes, axes] if isinstance(axes, int) else axes
    if call.version < (2, 2, 5) and max(map(rank_of, pair)) > 3:
        raise Unsupported("older releases of Keras differ on inputs of more than three axes")
    if normalize:
        least = 1e-14 if call.generation == 3 else 1e-12
        pair = [inexact(call, x) for x in pair]
        pair = [to_unit_length(x, [axis], least) for x, axis in zip(pair, axes, strict=True)]
    left, right = (move_axis(x, axis, -1) for x, axis in zip(pair, axes, strict=True))
    if rank_of(left) == rank_of(right) == 2:
        return tf.Sum(left * right, -1, keep_dims=True)
    (batch, *rows, _), (_, *columns, _) = sizes_of(left), sizes_of(right)
    product = tf.BatchMatMulV2(_as_matrices(left), _as_matrices(right), adj_y=True)
    return reshape_to(product, [batch, *rows, *columns])


def _as_matrices(x: Value) -> Value:
    batch, *rows, depth = sizes_of(x)
    return x if len(rows) == 1 else reshape_to(x, [batch, multiply(rows), depth])
