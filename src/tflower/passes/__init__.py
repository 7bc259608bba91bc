"""The passes. Importing this package makes them all known."""

from tflower.passes import generic, shape_inference, tf, tf_to_tfl, tfl
from tflower.passes.tf_to_tfl import recurrent
from tflower.rewrite.registry import register_lazily

__all__ = ["generic", "recurrent", "shape_inference", "tf", "tf_to_tfl", "tfl"]

# A conversion for LiteRT needs none of these.
register_lazily(
    *(f"{__name__}.{name}" for name in ("canonicalize", "stablehlo", "tf_to_stablehlo"))
)
