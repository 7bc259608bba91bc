"""Passes within the `tfl` dialect."""

from tflower.dialects import func
from tflower.errors import Error, quote
from tflower.ir import Module
from tflower.ir.types import BF16, STRING
from tflower.passes.tfl import (
    activation,
    aliasing,
    convolution,
    elementwise,
    outputs,
    reduction,
    shape,
    weights,
)
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import apply_greedily, register_pass, require_legal

__all__ = ["aliasing", "outputs"]

OPTIMIZE = (
    shape.rules
    + reduction.rules
    + convolution.rules
    + weights.rules
    + elementwise.rules
    + activation.rules
)


@register_pass("tfl-optimize")
def optimize(module: Module) -> None:
    apply_greedily(module, OPTIMIZE, accepts=LITERT.accepts)


@register_pass("tfl-runtime-verify")
def verify_for_runtime(module: Module) -> None:
    require_legal(module, LITERT)
    for function in func.entries(module):
        for name, value in zip(
            function.attrs["input_names"], function.regions[0].arguments, strict=True
        ):
            if value.element in (BF16, STRING):
                raise Error(
                    f"input {quote(name)} has the type {value.element}, which is not supported"
                )
