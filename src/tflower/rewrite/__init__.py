"""Rules, the drivers that apply them, and the registry of passes. It names no dialect's op."""

from tflower.errors import Unsupported
from tflower.rewrite.conversion import Target, apply_conversion, require_legal
from tflower.rewrite.greedy import apply_greedily, apply_once
from tflower.rewrite.observation import Observer, observing, warn
from tflower.rewrite.registry import register_pass, run_passes
from tflower.rewrite.rules import LazyFamily, Replacement, RuleSet

__all__ = [
    "LazyFamily",
    "Observer",
    "Replacement",
    "RuleSet",
    "Target",
    "Unsupported",
    "apply_conversion",
    "apply_greedily",
    "apply_once",
    "observing",
    "register_pass",
    "require_legal",
    "run_passes",
    "warn",
]
