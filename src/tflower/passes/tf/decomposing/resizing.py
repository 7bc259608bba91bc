"""Resizing, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.kernels import resizing as k
from tflower.passes.tf.toolkit import build_formulas
from tflower.rewrite import RuleSet

rules = RuleSet(tf.DIALECT)
fallbacks = RuleSet(tf.DIALECT)


build_formulas(
    rules,
    {
        tf.ResizeBicubic: k.bicubic,
        tf.ResizeArea: k.area,
        tf.ScaleAndTranslate: k.scale_and_translate,
    },
)
build_formulas(fallbacks, {tf.ResizeNearestNeighbor: k.nearest, tf.ResizeBilinear: k.bilinear})
