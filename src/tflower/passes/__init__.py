"""The passes. Importing this package registers them all."""

from tflower.passes import generic, tf, tf_to_tfl, tfl

__all__ = ["generic", "tf", "tf_to_tfl", "tfl"]
