"""The canonical forms of all dialects together."""

from tflower.ir import Module
from tflower.passes import stablehlo, tf, tfl
from tflower.rewrite import register_pass
from tflower.rewrite.greedy import Rewriter

_RULES = tf.CANONICAL + tfl.CANONICAL + stablehlo.CANONICAL


@register_pass("canonicalize")
def canonicalize(module: Module, *, test_convergence: bool = True, top_down: bool = True) -> None:
    """Fold constants, remove dead ops, and bring ops to their simplest forms.

    Upstream's options change nothing, since it always runs to a fixed point or fails.
    """
    rewriter = Rewriter(_RULES)
    rewriter.for_file = False
    rewriter.run(module)
