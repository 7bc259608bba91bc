"""Passes within the `tfl` dialect.

An op family has `canonical` rules, which bring its ops to their simplest forms, and `rules`, which
fuse them.
"""

from functools import partial

from tflower.dialects import tfl
from tflower.ir import Module
from tflower.passes.tfl import (
    activation,
    aliasing,
    control_flow,
    convolution,
    creation,
    custom,
    elementwise,
    joining,
    loose_shapes,
    normalization,
    outlining,
    outputs,
    padding,
    quantization,
    recurrent,
    reduction,
    runtime,
    shape,
    slicing,
    weights,
)
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import RuleSet, apply_greedily, register_pass

__all__ = ["aliasing", "custom", "outlining", "outputs", "runtime"]

_FAMILIES = (
    loose_shapes,
    creation,
    shape,
    joining,
    slicing,
    padding,
    reduction,
    convolution,
    normalization,
    weights,
    elementwise,
    activation,
    quantization,
    recurrent,
    control_flow,
)
_collect = partial(RuleSet.gathered, tfl.DIALECT, _FAMILIES)

CANONICAL = _collect("canonical")
OPTIMIZE = _collect("rules")


@register_pass("tfl-optimize")
def optimize(module: Module, *, enable_canonicalization: bool = True) -> None:
    """Fuse `tfl` ops, and fold constants into weights."""
    rules = CANONICAL + OPTIMIZE if enable_canonicalization else OPTIMIZE
    apply_greedily(module, rules, accepts=LITERT.accepts)
