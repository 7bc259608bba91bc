"""Changes of colour, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.kernels import colors as k
from tflower.passes.tf.toolkit import build_formulas
from tflower.rewrite import RuleSet

rules = RuleSet(tf.DIALECT)

build_formulas(
    rules,
    {
        tf.RGBToHSV: k.rgb_to_hsv,
        tf.HSVToRGB: k.hsv_to_rgb,
        tf.AdjustHue: k.adjust_hue,
        tf.AdjustSaturation: k.adjust_saturation,
        tf.AdjustContrastv2: k.adjust_contrast,
    },
)
