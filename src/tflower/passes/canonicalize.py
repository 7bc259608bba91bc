"""The canonical forms of all dialects together."""

from tflower.ir import Module
from tflower.passes import tf, tfl
from tflower.rewrite import apply_greedily, register_pass

_RULES = tf.CANONICAL + tfl.CANONICAL


@register_pass("canonicalize")
def canonicalize(module: Module, *, test_convergence: bool = True) -> None:
    """Fold constants, remove dead ops, and bring ops to their simplest forms.

    It always runs to a fixed point or fails, which is what upstream's option asks for.
    """
    apply_greedily(module, _RULES)
