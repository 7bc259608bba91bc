"""Convolution, at any rank and in any layout."""

import math
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.dialect import check_length, declare, if_ranked, shape_of
from tflower.dialects.stablehlo.dimensions import ConvDimensions
from tflower.dialects.stablehlo.matmul import verify_precision
from tflower.dialects.stablehlo.numbers import arithmetic, summands
from tflower.dialects.stablehlo.windows import NO_PADDING, Sliding
from tflower.ir import Array, Dense, ElementType, Inferred, InvalidOp, Semantics, Size, Value
from tflower.ir.attributes import Flags, result_element
from tflower.ir.sizes import differ
from tflower.kernels.checks import equal_size, require, same_element


def sliding_of(dimension_numbers: ConvDimensions, padding: Dense, **attrs: Any) -> Sliding:
    factors = {name: attrs[name] for name in ("window_strides", "lhs_dilation", "rhs_dilation")}
    return Sliding.of(len(dimension_numbers.image) - 2, padding, **factors)


def _require_multiple(size: Size, groups: int, role: str) -> None:
    if differ(size // groups * groups, size):
        raise InvalidOp(f"its {role}, {size}, does not divide into {groups} groups")


@if_ranked
def _infer(x: Value, weights: Value, element: ElementType, **attrs: Any) -> Inferred:
    same_element(x, weights)
    dims = attrs["dimension_numbers"]
    feature_groups, batch_groups = attrs["feature_group_count"], attrs["batch_group_count"]
    check_length(shape_of(x), len(dims.image), "input's shape")
    check_length(shape_of(weights), len(dims.image), "kernel's shape")
    batch, *sizes, channels = (shape_of(x)[axis] for axis in dims.image)
    *taps, per_group, outputs = (shape_of(weights)[axis] for axis in dims.kernel)
    check_length(attrs["window_reversal"] or taps, len(taps), "window_reversal")
    counts = f"{feature_groups} and {batch_groups}"
    require(min(feature_groups, batch_groups) == 1, f"one of its group counts, {counts}, must be 1")
    require(0 not in taps, f"its window, {taps}, is empty")
    _require_multiple(channels, feature_groups, "number of input features")
    equal_size(channels, per_group * feature_groups, "the features of its input and its kernel")
    _require_multiple(batch, batch_groups, "batch")
    _require_multiple(outputs, feature_groups * batch_groups, "number of output features")
    places = sliding_of(**attrs).counts(tuple(sizes), tuple(taps))
    shape = (batch // batch_groups, *places, outputs)
    return element, tuple(shape[dims.result.index(axis)] for axis in range(len(shape)))


def _convolve(x: Array, weights: Array, element: ElementType, **attrs: Any) -> Any:
    dims, sliding = attrs["dimension_numbers"], sliding_of(**attrs)
    image = summands(x, element).transpose(dims.image)
    image = np.concatenate(np.split(image, attrs["batch_group_count"]), -1)
    flipped = [axis for axis, is_flipped in enumerate(attrs["window_reversal"]) if is_flipped]
    kernel = np.flip(summands(weights, element).transpose(dims.kernel), tuple(flipped))
    taps, (per_group, outputs) = kernel.shape[:-2], kernel.shape[-2:]
    groups = attrs["batch_group_count"] * attrs["feature_group_count"]
    places: Any = (len(image), *sliding.counts(image.shape[1:-1], taps))
    total = np.zeros((groups, math.prod(places), outputs // groups), image.dtype)
    views = sliding.views(image, np.zeros((), image.dtype), taps, around=1)
    for tap, view in zip(np.ndindex(taps), views, strict=False):
        rows = view.reshape(math.prod(places), groups, per_group).swapaxes(0, 1)
        total += rows @ kernel[tap].reshape(per_group, groups, outputs // groups).swapaxes(0, 1)
    return total.swapaxes(0, 1).reshape(*places, outputs).transpose(np.argsort(dims.result))


convolution = declare(
    "convolution",
    "x weights",
    arithmetic(Semantics(_infer, _convolve, verify=verify_precision)),
    dimension_numbers=ConvDimensions,
    window_strides=(),
    padding=NO_PADDING,
    lhs_dilation=(),
    rhs_dilation=(),
    window_reversal=Flags(),
    feature_group_count=int,
    batch_group_count=int,
    element=result_element(),
)
