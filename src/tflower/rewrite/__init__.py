"""Rules, the drivers that apply them, and the registry of passes. It names no dialect's op."""

from tflower.rewrite.conversion import Target, apply_conversion, require_legal
from tflower.rewrite.greedy import apply_greedily
from tflower.rewrite.observation import Observer, observing
from tflower.rewrite.registry import register_pass, run_passes
from tflower.rewrite.rules import Replacement, RuleSet, Unsupported

__all__ = [
    "Observer",
    "Replacement",
    "RuleSet",
    "Target",
    "Unsupported",
    "apply_conversion",
    "apply_greedily",
    "observing",
    "register_pass",
    "require_legal",
    "run_passes",
]
