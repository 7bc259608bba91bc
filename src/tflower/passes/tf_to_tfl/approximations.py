"""Mending LiteRT's approximate kernels, only where a model would make much of their errors."""

import numpy as np

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of
from tflower.ir import Dense, Operation, Value
from tflower.ir.dense import SMALL
from tflower.ir.types import F32
from tflower.kernels.resizing import bilinear
from tflower.passes.constants import is_small
from tflower.passes.rounding import Rounding
from tflower.passes.tf.toolkit import TF_OPS
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)
for_floats = RuleSet(tf.DIALECT)
"""In integers, these would lose more than they mend."""

LAYERS = {
    *(tf.Conv2D, tf.Conv3D, tf.DepthwiseConv2dNative, tf.MatMul, tf.BatchMatMulV2),
    *(tfl.conv_2d, tfl.conv_3d, tfl.depthwise_conv_2d, tfl.fully_connected, tfl.batch_matmul),
}

_ROUNDING = Rounding((tf.Floor, tf.Ceil), {*LAYERS, tf.Round})
_TRUNCATION = Rounding((), {*LAYERS, tf.Floor, tf.Ceil, tf.Round})
_BOUNDED_DOMAIN = Rounding(
    (tf.Sqrt, tf.Rsqrt, tf.Log, tf.Pow, tf.Acos, tf.Asin, tf.Atanh),
    {*LAYERS, tf.Sum, tf.Mean, tf.Round},
)

_SATURATED = 200
_HUGE = 1e20
_MOST_SOURCES = 32
_HARMLESS_ALPHA = 1e-3
_WIDEST_BAND = 512


@legalize(tf.Sqrt)
def make_whole_roots_exact(op: Operation, x: Value) -> Replacement:
    """XNNPACK's root of 441 is just under 21, which truncates to 20."""
    if x.element is not F32 or not _ROUNDING.follows(op.result):
        return None
    root = tfl.sqrt(x)
    whole = tf.Round(root)
    return tf.SelectV2(tf.Equal(tf.Square(whole), x), whole, root)


@legalize(tf.Sin, tf.Cos)
def keep_sine_within_one(op: Operation, x: Value) -> Replacement:
    """XNNPACK's may pass 1, and then sqrt(1 - sin²) is NaN."""
    if x.element is not F32 or not _BOUNDED_DOMAIN.follows(op.result):
        return None
    return tfl.relu_n1_to_1(tfl.sin(x) if op.definition is tf.Sin else tfl.cos(x))


@legalize(tf.ResizeBilinear)
def interpolate_as_tensorflow_does(op: Operation, x: Value, size: Value) -> Replacement:
    """The builtin's four weights need not add up to 1, so a flat 255 may truncate to 254."""
    if x.element is not F32 or not _TRUNCATION.follows(op.result):
        return None
    resized: Value = bilinear(TF_OPS, x, size, **op.attrs)
    return resized


@legalize(tf.Sigmoid)
def clamp_masked_logits(x: Value) -> Replacement:
    """XNNPACK gives NaN from about 4e26, and masks are often -1e30."""
    if x.element is not F32 or not _has_huge_source(x):
        return None
    # A minimum and a maximum might drop NaN.
    is_far = tf.Greater(tf.Abs(x), _SATURATED)
    return tfl.logistic(tf.SelectV2(is_far, tf.Sign(x) * _SATURATED, x))


@for_floats(tf.LRN)
def sum_each_window_of_channels(
    x: Value, depth_radius: int, bias: float, alpha: float, beta: float
) -> Replacement:
    """The builtin keeps a running sum, so the rounding of one large square stays in all after it.

    Beside the bias, that is lost for the small `alpha` of the usual image models.
    """
    if (
        x.element is not F32
        or x.rank != 4
        or np.float32(alpha) <= np.float32(bias * _HARMLESS_ALPHA)
    ):
        return None
    *rows, width, channels = sizes = sizes_of(x)
    if depth_radius + 1 >= (channels if isinstance(channels, int) else SMALL):
        return None  # No square leaves the window.
    window = {"strides": (1, 1, 1, 1), "padding": "SAME"}
    if isinstance(channels, int) and channels <= _WIDEST_BAND:  # XNNPACK is far faster at this.
        places = np.arange(channels)
        band = np.float32(alpha) * (np.abs(places[:, None] - places) <= depth_radius)
        sums = tf.Conv2D(tf.Square(x), band[None, None], **window)
    else:
        squares = reshape_to(tf.Square(x), [multiply(rows), width, channels, 1])
        taps = np.full((1, 2 * depth_radius + 1, 1, 1), alpha, np.float32)
        sums = reshape_to(tf.Conv2D(squares, taps, **window), sizes)
    return _over_power(x, sums + bias, beta)


def _over_power(x: Value, base: Value, exponent: float) -> Value:
    """POW is slow. Multiplying twice in turn keeps one tensor fewer live."""
    root = tf.Rsqrt(base)
    by_roots = {0.5: x * root, 0.75: x * root * tf.Sqrt(root)}
    return by_roots.get(exponent) or x * tf.Pow(base, -exponent)


def _has_huge_source(x: Value) -> bool:
    sources = [x]
    for source in sources:  # It grows meanwhile.
        if source.constant is not None:
            if is_small(source.constant) and _is_huge(source.constant):
                return True
        elif source.op and source.op.definition not in LAYERS and len(sources) < _MOST_SOURCES:
            yielded = [value for region in source.op.regions for value in region.yielded]
            sources += [value for value in (*source.op.operands, *yielded) if value.element is F32]
    return False


def _is_huge(constant: Dense) -> bool:
    """Infinity needs no help."""
    sizes = np.abs(constant.array())
    return bool(((sizes > _HUGE) & np.isfinite(sizes)).any())
