"""Projective transforms, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.kernels import warping as k
from tflower.passes.tf.toolkit import build_formulas
from tflower.rewrite import RuleSet

rules = RuleSet(tf.DIALECT)

build_formulas(
    rules, {tf.ImageProjectiveTransformV2: k.project, tf.ImageProjectiveTransformV3: k.project}
)
