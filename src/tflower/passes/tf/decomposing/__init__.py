"""Expressing `tf` ops in simpler ones, for both back ends.

An op family has `rules`, which always apply, and `fallbacks`, which apply to an op that a back
end's own rules have declined.
"""

from tflower.dialects import tf
from tflower.passes.tf.decomposing import (
    activation,
    audio,
    bincount,
    colors,
    complex,
    convolution,
    creation,
    detection,
    diagonal,
    elementwise,
    gradients,
    image,
    joining,
    legacy,
    losses,
    matmul,
    partition,
    patches,
    pooling,
    quantization,
    reduction,
    resizing,
    scatter,
    search,
    segments,
    shape,
    slicing,
    sorting,
    sparse,
    special,
    stateless,
    trigonometry,
    updating,
    warping,
)
from tflower.rewrite import RuleSet

_FAMILIES = (
    activation,
    audio,
    bincount,
    colors,
    complex,
    convolution,
    creation,
    detection,
    diagonal,
    elementwise,
    gradients,
    image,
    joining,
    legacy,
    losses,
    matmul,
    partition,
    patches,
    pooling,
    quantization,
    reduction,
    resizing,
    scatter,
    search,
    segments,
    shape,
    slicing,
    sorting,
    sparse,
    special,
    stateless,
    trigonometry,
    updating,
    warping,
)

DECOMPOSE = RuleSet.gathered(tf.DIALECT, _FAMILIES, "rules")
FALLBACKS = RuleSet.gathered(tf.DIALECT, _FAMILIES, "fallbacks")
