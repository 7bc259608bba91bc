"""Lowering pooling."""

import math

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of
from tflower.ir import OpDef, Operation, Value, dense
from tflower.ir.types import F32, bits_of
from tflower.kernels.reduction import extreme
from tflower.passes.tf.windows import Sweep, run_in_nhwc, sweeps, window_for
from tflower.passes.tf_to_tfl.layout import explicit_borders, stride_attributes
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

_IN_TWO_DIMENSIONS: dict[OpDef, OpDef] = {tf.AvgPool3D: tf.AvgPool, tf.MaxPool3D: tf.MaxPool}

prepare(tf.AvgPool, tf.MaxPool, *_IN_TWO_DIMENSIONS)(run_in_nhwc)


def _pooled(pool: OpDef, images: Value, axes: list[Sweep]) -> Value:
    """One sweep goes along the width, and two along the height and the width."""
    ones = (1,) * (3 - len(axes))
    taps, strides = (*ones, *(s.taps for s in axes), 1), (*ones, *(s.stride for s in axes), 1)
    if {*taps, *strides} == {1}:
        return images
    return pool(images, ksize=taps, strides=strides, padding=axes[0].padding)


def _pooled_in_two_steps(pool: OpDef, x: Value, axes: list[Sweep]) -> Value:
    """The first axis comes last. Averages part too, as all slices of a window count alike."""
    (batch, length, *inner, channels), (first, *others) = sizes_of(x), axes
    images = [multiply([batch, length]), *[1] * (2 - len(inner)), *inner, channels]
    slices = _pooled(pool, reshape_to(x, images), others)
    left = [*(sweep.stops for sweep in others), channels]
    result = _pooled(pool, reshape_to(slices, [batch, 1, length, multiply(left)]), [first])
    return reshape_to(result, [batch, first.stops, *left])


@prepare(*_IN_TWO_DIMENSIONS)
def pool_frames_and_then_depth(op: Operation, x: Value, ksize: tuple[int, ...]) -> Replacement:
    axes = sweeps(window_for(op), sizes_of(x), ksize[1:-1])
    return _pooled_in_two_steps(_IN_TWO_DIMENSIONS[op.definition], x, axes)


@prepare(tf.AvgPool)
def keep_tall_window_from_xnnpack(op: Operation, x: Value, ksize: tuple[int, ...]) -> Replacement:
    """With a stride, it averages the wrong rows for a window that overhangs both top and bottom."""
    window = window_for(op)
    stride = window.strides[0]
    if window.padding != "SAME" or not 1 < stride < ksize[1] // 2:
        return None
    axes = sweeps(window, sizes_of(x), ksize[1:-1])
    if isinstance(height := axes[0].size, int):
        ((above, below), _) = window.borders((height, 1), ksize[1:-1])
        if math.ceil(above / stride) + math.ceil(below / stride) <= math.ceil(height / stride):
            return None
    return _pooled_in_two_steps(tf.AvgPool, x, axes)


@prepare(tf.MaxPool)
def pad_before_pooling(op: Operation, x: Value) -> Replacement:
    borders = explicit_borders(window_for(op))
    if borders is None or not x.element.is_number:
        return None
    padded = tf.PadV2(x, borders, dense(extreme(x.element.dtype, largest=False), x.element))
    return op.rebuild(padded, padding="VALID", explicit_paddings=())


@prepare(tf.MaxPool)
def pool_other_types(op: Operation, x: Value, ksize: tuple[int, ...]) -> Replacement:
    """The integer kernels are for quantized values, and f32 holds only the short types exactly."""
    if x.element is F32 or not x.element.is_number:
        return None
    if bits_of(x.element) <= 16:
        return tf.Cast(op.rebuild(tf.Cast(x, DstT=F32)), DstT=x.element)
    for sweep in sweeps(window_for(op), sizes_of(x), ksize[1:-1]):
        x = tf.Max(tf.GatherV2(x, sweep.nearest_cells(), sweep.axis), [sweep.axis + 1])
    return x


@legalize(tf.AvgPool, tf.MaxPool)
def lower_pool(op: Operation, x: Value, ksize: tuple[int, ...]) -> Replacement:
    window = window_for(op)
    if explicit_borders(window):
        return None
    pool = tfl.max_pool_2d if op.definition is tf.MaxPool else tfl.average_pool_2d
    return pool(x, filter_height=ksize[1], filter_width=ksize[2], **stride_attributes(window))
