"""Forms of float ops that XNNPACK runs faster, though they may be more ops."""

from tflower.dialects import tfl
from tflower.ir import Module
from tflower.passes.tfl.cpu import convolution, elementwise, normalization, padding, sub_pixels
from tflower.passes.tfl.cpu.control_flow import collect_in_blocks
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import RuleSet, apply_greedily, register_pass

TUNE = RuleSet.gathered(
    tfl.DIALECT, (convolution, sub_pixels, normalization, elementwise, padding), "rules"
)


@register_pass("tfl-tune-for-cpu")
def tune_for_cpu(module: Module) -> None:
    """Replace float `tfl` ops by forms that LiteRT runs faster on a CPU."""
    collect_in_blocks(module)
    apply_greedily(module, TUNE, accepts=LITERT.accepts)
