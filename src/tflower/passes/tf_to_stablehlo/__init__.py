"""From the `tf` dialect to the `stablehlo` dialect.

Each op family has `legalize` rules. Their operands are ranked tensors of numbers, and they may
build `tf` ops too, which are lowered in turn.
"""

from tflower.dialects import tf
from tflower.ir import Module
from tflower.passes.stablehlo.target import STABLEHLO
from tflower.passes.tf import SIMPLIFY, dilation, error_function, functional, resizing
from tflower.passes.tf.decomposing import DECOMPOSE, FALLBACKS
from tflower.passes.tf.elementwise import spelling
from tflower.passes.tf.random import warning_of_draws
from tflower.passes.tf_to_stablehlo import (
    activation,
    bitwise,
    control_flow,
    convolution,
    creation,
    cropping,
    detection,
    elementwise,
    joining,
    matmul,
    normalization,
    padding,
    pooling,
    reduction,
    scatter,
    search,
    segments,
    shape,
    signal,
    slicing,
    sorting,
)
from tflower.rewrite import RuleSet, apply_conversion, apply_greedily, register_pass

_FAMILIES = (
    activation,
    bitwise,
    control_flow,
    convolution,
    creation,
    cropping,
    detection,
    elementwise,
    joining,
    matmul,
    normalization,
    padding,
    pooling,
    reduction,
    scatter,
    search,
    segments,
    shape,
    signal,
    slicing,
    sorting,
)

_LOWER = RuleSet.gathered(tf.DIALECT, _FAMILIES, "legalize") + FALLBACKS
LEGALIZE = SIMPLIFY + spelling + functional.to_regions + DECOMPOSE + error_function.rules + _LOWER


@register_pass("xla-prepare-tf")
def prepare(module: Module) -> None:
    """Recognise the groups of `tf` ops that are one op in StableHLO."""
    apply_greedily(module, SIMPLIFY + dilation.rules + resizing.rules)


@register_pass("tf-stablehlo")
@register_pass("xla-legalize-tf")
def legalize(module: Module, *, require_all: bool = False, legalize_chlo: bool = True) -> None:
    """Replace `tf` ops by `stablehlo` ops. With require-all, any op that stays is an error.

    Upstream's option changes nothing, since no `chlo` op is ever made.
    """
    with warning_of_draws(module):
        apply_conversion(module, LEGALIZE, STABLEHLO, partial=not require_all)
