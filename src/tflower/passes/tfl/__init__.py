"""Passes within the `tfl` dialect.

An op family has `canonical` rules, which bring its ops to their simplest forms, and `rules`, which
fuse them. Its `streamlining` rules go further than upstream's pass of this name does.
"""

from functools import partial

from tflower.dialects import tfl
from tflower.ir import Module
from tflower.passes.tfl import (
    activation,
    aliasing,
    control_flow,
    convolution,
    cpu,
    creation,
    elementwise,
    factors,
    joining,
    loose_shapes,
    narrowing,
    normalization,
    outputs,
    padding,
    pooling,
    projections,
    quantization,
    recurrent,
    reduction,
    runtime,
    scheduling,
    shape,
    slicing,
    targets,
    unit_axes,
    weights,
)
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import RuleSet, apply_greedily, register_pass

__all__ = [
    "aliasing",
    "cpu",
    "outputs",
    "projections",
    "runtime",
    "scheduling",
    "targets",
]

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
    factors,
    pooling,
    elementwise,
    activation,
    quantization,
    recurrent,
    control_flow,
)
_collect = partial(RuleSet.gathered, tfl.DIALECT, _FAMILIES)

CANONICAL = _collect("canonical")
OPTIMIZE = _collect("rules")
STREAMLINE = _collect("streamlining")


@register_pass("tfl-optimize")
def optimize(
    module: Module, *, enable_canonicalization: bool = True, streamline: bool = False
) -> None:
    """Fuse `tfl` ops, and fold constants into weights."""
    rules = CANONICAL + OPTIMIZE if enable_canonicalization else OPTIMIZE
    apply_greedily(module, rules + STREAMLINE if streamline else rules, accepts=LITERT.accepts)


@register_pass("tfl-keep-unit-axes")
def keep_unit_axes(module: Module) -> None:
    """Cancel the reshapes between convolutions in one dimension."""
    if unit_axes.keep_unit_axes(module):
        optimize(module, streamline=True)


@register_pass("tfl-narrow")
def narrow(module: Module) -> None:
    """Slice before layers, not after them, so that they compute only what is used."""
    if narrowing.narrow(module):
        optimize(module, streamline=True)
