"""Lowering CropAndResize."""

from tflower.dialects import tf
from tflower.ir import Operation, Value
from tflower.passes.tf.cropping import crop_and_resize
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)

_FAR_OUTSIDE = -3.0e38


@legalize(tf.CropAndResize)
def lower_crops(op: Operation) -> Replacement:
    return crop_and_resize(op, _rounded)


def _rounded(product: Value) -> Value:
    """An op in between keeps XLA from fusing the product into the sum after it."""
    return tf.Maximum(product, _FAR_OUTSIDE)
