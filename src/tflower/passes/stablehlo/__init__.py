"""Passes within the `stablehlo` dialect.

An op family has `canonical` rules, which bring its ops to their simplest forms, and `rules`, which
may reassociate floats.
"""

from functools import partial

from tflower.dialects import stablehlo
from tflower.ir import Module
from tflower.passes.stablehlo import (
    barriers,
    convolution,
    cpu,
    exporting,
    matmul,
    normalization,
    refinement,
    shape,
    weights,
)
from tflower.rewrite import RuleSet, apply_greedily, apply_once, register_pass

_collect = partial(RuleSet.gathered, stablehlo.DIALECT, (shape, matmul, convolution, weights))

CANONICAL = _collect("canonical")
OPTIMIZE = CANONICAL + _collect("rules")


@register_pass("mhlo-test-unfuse-batch-norm")
@register_pass("stablehlo-unfuse-batch-norm")
def unfuse_batch_norm(module: Module) -> None:
    """Replace batch norm, for inference and for training, by plain arithmetic."""
    apply_once(module, normalization.unfuse)


@register_pass("stablehlo-optimize")
def optimize(module: Module) -> None:
    """Simplify `stablehlo` ops, and fold constants into weights."""
    apply_greedily(module, OPTIMIZE)


@register_pass("stablehlo-tune-for-cpu")
def tune_for_cpu(module: Module) -> None:
    """Write large convolutions in the forms that XLA runs fastest on a CPU."""
    apply_greedily(module, CANONICAL + cpu.rules)


@register_pass("stablehlo-fit-refinement")
def fit_refinement(module: Module) -> None:
    """Compute dynamic sizes by ops that stablehlo-refine-shapes folds, or reject them."""
    refinement.fit_refinement(module)
    apply_greedily(module, CANONICAL)


@register_pass("stablehlo-add-barriers")
def add_barriers(module: Module) -> None:
    """Hide rounded quotients, chains of bitcasts and odd loop counters from XLA's optimiser."""
    barriers.add_barriers(module)


@register_pass("stablehlo-prepare-export")
def prepare_export(module: Module) -> None:
    """Reject other dialects' ops, name the entry function @main, and drop tf attributes."""
    exporting.prepare_export(module)
