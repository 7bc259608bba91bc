"""The passes. Importing this package registers them all."""

from tflower.passes import canonicalize, generic, shape_inference, tf, tf_to_tfl, tfl

__all__ = ["canonicalize", "generic", "shape_inference", "tf", "tf_to_tfl", "tfl"]
