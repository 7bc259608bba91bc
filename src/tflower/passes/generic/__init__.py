"""Passes that work on any dialect."""

from tflower.passes.generic import cse, inline, merge_functions, simplify

__all__ = ["cse", "inline", "merge_functions", "simplify"]
