"""Passes that work on any dialect."""

from tflower.passes.generic import cse, inline, licm, merge_functions, simplify, symbols

__all__ = ["cse", "inline", "licm", "merge_functions", "simplify", "symbols"]
