"""The passes. Importing this package makes them all known, but imports few of them."""

from tflower.passes import generic, tf
from tflower.rewrite.registry import register_lazily

__all__ = ["generic", "tf"]

_BY_START_OF_NAME = (
    ("tfl-", "tf_to_tfl"),
    ("tfl-", "tfl"),
    ("tfl-mark-trained-ranges", "tf_to_tfl.trained_ranges"),
    ("tfl-legalize-tf-while", "tf_to_tfl.control_flow"),
    ("tfl-make-custom-ops", "tfl.custom"),
    ("tfl-raise-custom-ops", "tfl.custom"),
    ("tfl-while-loop-outline", "tfl.outlining"),
    ("tfl-quantize", "quantize.registered"),
    ("tf-shape-inference", "shape_inference"),
    ("stablehlo-", "stablehlo"),
    ("xla-", "tf_to_stablehlo"),
    ("canonicalize", "canonicalize"),
)
register_lazily([(start, f"{__name__}.{module}") for start, module in _BY_START_OF_NAME])
