"""Convolution, at any rank and in any layout."""

from typing import Any

import numpy as np

from tflower.dialects.stablehlo.dialect import check_length, declare, if_ranked, shape_of
from tflower.dialects.stablehlo.dimensions import ConvDimensions
from tflower.dialects.stablehlo.windows import NO_PADDING, Sliding
from tflower.ir import Array, Dense, ElementType, Inferred, InvalidOp, Semantics, Size, Value
from tflower.ir.attributes import Flags, result_element
from tflower.ir.sizes import differ
from tflower.kernels import convolution as k
from tflower.kernels.checks import equal_size, require, same_element
from tflower.kernels.windows import Window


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
    require(0 not in taps, "its window is empty")
    equal_size(channels, per_group * feature_groups, "the features of its input and its kernel")
    _require_multiple(batch, batch_groups, "batch")
    _require_multiple(outputs, feature_groups * batch_groups, "number of output features")
    places = sliding_of(**attrs).counts(tuple(sizes), tuple(taps))
    shape = (batch // batch_groups, *places, outputs)
    return element, tuple(shape[dims.result.index(axis)] for axis in range(len(shape)))


def _convolve(x: Array, weights: Array, element: ElementType, **attrs: Any) -> Any:
    dims, sliding = attrs["dimension_numbers"], sliding_of(**attrs)
    image = sliding.padded(x.transpose(dims.image), np.zeros((), x.dtype), around=1)
    flipped = [axis for axis, is_flipped in enumerate(attrs["window_reversal"]) if is_flipped]
    taps = np.flip(weights.transpose(dims.kernel), tuple(flipped))
    image = np.concatenate(np.split(image, attrs["batch_group_count"]), -1)
    window = Window(sliding.strides, sliding.window_dilations, "VALID")
    return k.convolve(image, taps, window).transpose(np.argsort(dims.result))


convolution = declare(
    "convolution",
    "x weights",
    Semantics(_infer, _convolve),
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
