"""Ops that change the colours of images."""

from collections.abc import Callable
from typing import Any

from tflower.dialects.tf.dialect import declare
from tflower.ir import Inferred, OpDef, Semantics, Value
from tflower.ir.types import F32
from tflower.kernels import colors as k
from tflower.kernels.checks import equal_size, of_rank, require
from tflower.kernels.toolkit import on_arrays


def _color_op(
    name: str, operands: str, formula: Callable[..., Any], least_rank: int, has_three: bool = True
) -> OpDef:
    def infer(x: Value, *amounts: Value) -> Inferred:
        require(x.element.is_float, f"needs floats, not {x.element}")
        for amount in amounts:
            of_rank(amount, 0, "amount")
            require(amount.element is F32, f"needs an amount of f32, not {amount.element}")
        if x.shape is not None:
            require(len(x.shape) >= least_rank, f"its input must have rank {least_rank} or more")
            if has_three:
                equal_size(x.shape[-1], 3, "its channels and those of a colour")
        return x.element, x.shape

    return declare(name, operands, Semantics(infer, on_arrays(formula)))


RGBToHSV = _color_op("RGBToHSV", "x", k.rgb_to_hsv, 1)
HSVToRGB = _color_op("HSVToRGB", "x", k.hsv_to_rgb, 1)
AdjustHue = _color_op("AdjustHue", "x delta", k.adjust_hue, 3)
AdjustSaturation = _color_op("AdjustSaturation", "x factor", k.adjust_saturation, 3)
AdjustContrastv2 = _color_op("AdjustContrastv2", "x factor", k.adjust_contrast, 3, has_three=False)
