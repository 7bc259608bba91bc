"""Unfusing batch norm into arithmetic, for targets that have no fused form."""

import math

import numpy as np

from tflower.dialects import stablehlo
from tflower.ir import ElementType, Operation, Value, is_static
from tflower.ir.types import F32, I64, bits_of, float_limits
from tflower.passes.stablehlo import building
from tflower.passes.stablehlo.sizes import (
    Extent,
    RunTimeInt,
    are_known,
    as_scalar,
    converted,
    extents_of,
    packed,
    scalar,
    total,
)
from tflower.rewrite import Replacement, RuleSet, warn

unfuse = RuleSet(stablehlo.DIALECT)


def _rounded(number: float, element: ElementType) -> float:
    with np.errstate(all="ignore"):
        return float(np.float64(number).astype(element.dtype))


def _epsilon_like(op: Operation, vector: Value) -> Value | None:
    """None if the type is too narrow for it: a variance of 0 would then divide by 0."""
    given, element = op.attrs["epsilon"], vector.element
    rounded = _rounded(given, element)
    if rounded != given and not np.isnan(given):
        limits = float_limits(element)
        if not float(limits.smallest_normal) <= abs(rounded) <= float(limits.max):
            fault = "overflows" if abs(given) > 1 else "underflows"
            warn(op, f"its epsilon {given:g} {fault} in {element}, so the op stays fused")
            return None
        warn(op, f"its epsilon {given:.9g} loses precision in {element}, as {rounded:.9g}")
    return building.broadcast(scalar(rounded, element), extents_of(vector))


class _Features:
    """Broadcasts vectors along the feature axis of `x`, to a shape that is computed once."""

    def __init__(self, x: Value, axis: int) -> None:
        self.x, self.axis = x, axis
        self.shape = None if is_static(x.shape) else packed(extents_of(x))

    def spread(self, vector: Value) -> Value:
        if self.shape is None:
            return building.broadcast(vector, extents_of(self.x), [self.axis])
        axes = (self.axis,)
        return stablehlo.dynamic_broadcast_in_dim(vector, self.shape, broadcast_dimensions=axes)


def _are_ranked_floats(*values: Value) -> bool:
    return all(value.shape is not None and value.element.is_float for value in values)


@unfuse(stablehlo.batch_norm_inference)
def unfuse_inference(
    op: Operation,
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value,
    variance: Value,
    feature_index: int,
) -> Replacement:
    epsilon = _epsilon_like(op, variance) if _are_ranked_floats(x, variance) else None
    if epsilon is None:
        return None
    spread = _Features(x, feature_index).spread
    deviation = stablehlo.sqrt(variance + epsilon)
    return (x - spread(mean)) * spread(scale) / spread(deviation) + spread(offset)


@unfuse(stablehlo.batch_norm_training)
def unfuse_training(
    op: Operation, x: Value, scale: Value, offset: Value, feature_index: int
) -> Replacement:
    """E[x²] - mean² would cancel, so the variance is that of the centred values."""
    epsilon = _epsilon_like(op, scale) if _are_ranked_floats(x, scale) else None
    if epsilon is None:
        return None
    spread = _Features(x, feature_index).spread
    sizes = dict(enumerate(extents_of(x)))
    del sizes[feature_index]
    counts = _counts(op, list(sizes.values()), scale)
    mean = converted(_average(x, tuple(sizes), counts), x.element)
    centred = x - spread(mean)
    wide = converted(centred, counts.element)
    variance = converted(_average(wide * wide, tuple(sizes), counts), x.element)
    normal = centred / spread(stablehlo.sqrt(variance + epsilon))
    return [normal * spread(scale) + spread(offset), mean, variance]


def _summing_type(element: ElementType) -> ElementType:
    """Sums and counts overflow f16 long before their quotient does."""
    return F32 if bits_of(element) < 32 else element


def _counts(op: Operation, sizes: list[Extent], scale: Value) -> Value:
    """How many values each feature has, in the type of `scale` if that is sure to hold it."""
    element = _summing_type(scale.element)
    if not are_known(sizes):
        count = total(RunTimeInt(as_scalar(size, I64)) for size in sizes)
        return building.broadcast(as_scalar(count, element), extents_of(scale))
    number = math.prod(sizes)
    if _rounded(number, scale.element) == number:
        return converted(building.splat_like(scale, number), element)
    warn(op, f"its count of {number} values for each feature is not exact in {scale.element}")
    return building.splat_like(converted(scale, element), number)


def _average(values: Value, axes: tuple[int, ...], counts: Value) -> Value:
    wide = converted(values, counts.element)
    return building.reduced(stablehlo.reduce, stablehlo.add, wide, 0, dimensions=axes) / counts
