"""The canonical forms of all dialects together."""

from tflower.ir import Module
from tflower.passes import tf, tfl
from tflower.rewrite import apply_greedily, register_pass

_RULES = tf.CANONICAL + tfl.CANONICAL


@register_pass("canonicalize")
def canonicalize(module: Module) -> None:
    """Fold constants, remove dead ops, and bring ops to their simplest forms."""
    apply_greedily(module, _RULES)
