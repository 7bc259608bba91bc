"""Passes within the `tfl` dialect."""

from tflower.ir import Module
from tflower.passes.tfl import activation, convolution, elementwise, outputs, shape, weights
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import apply_greedily, register_pass, require_legal

__all__ = ["outputs"]

OPTIMIZE = shape.rules + convolution.rules + weights.rules + elementwise.rules + activation.rules


@register_pass("tfl-optimize")
def optimize(module: Module) -> None:
    apply_greedily(module, OPTIMIZE, accepts=LITERT.accepts)


@register_pass("tfl-runtime-verify")
def verify_for_runtime(module: Module) -> None:
    require_legal(module, LITERT)
