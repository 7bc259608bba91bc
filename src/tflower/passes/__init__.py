"""The passes. Importing this package makes them all known."""

from tflower.passes import generic, shape_inference, tf, tf_to_tfl, tfl
from tflower.passes.tf_to_tfl import recurrent, trained_ranges
from tflower.rewrite.registry import register_lazily

__all__ = ["generic", "recurrent", "shape_inference", "tf", "tf_to_tfl", "tfl", "trained_ranges"]

# A plain conversion for LiteRT needs none of these.
_LAZY = ("canonicalize", "quantize.registered", "stablehlo", "tf_to_stablehlo")
register_lazily(*(f"{__name__}.{name}" for name in _LAZY))
