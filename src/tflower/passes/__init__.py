"""The passes. Importing this package registers them all."""

from tflower.passes import canonicalize, generic, tf, tf_to_tfl, tfl

__all__ = ["canonicalize", "generic", "tf", "tf_to_tfl", "tfl"]
