"""Lowering CropAndResize."""

from tflower.dialects import tf
from tflower.ir import Operation
from tflower.passes.tf.cropping import crop_and_resize
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.CropAndResize)
def lower_crops(op: Operation) -> Replacement:
    return crop_and_resize(op)
