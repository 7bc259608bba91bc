"""Lowering pooling."""

from tflower.dialects import tf, tfl
from tflower.ir import OpDef, Operation, Value, dense
from tflower.ir.types import F32, bits_of
from tflower.kernels.reduction import extreme
from tflower.passes.tf.sizes import multiply, reshape_to, sizes_of
from tflower.passes.tf.windows import Sweep, run_in_nhwc, sweeps, window_for
from tflower.passes.tf_to_tfl.layout import explicit_borders, stride_attributes
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

_IN_TWO_DIMENSIONS: dict[OpDef, OpDef] = {tf.AvgPool3D: tf.AvgPool, tf.MaxPool3D: tf.MaxPool}

prepare(tf.AvgPool, tf.MaxPool, *_IN_TWO_DIMENSIONS)(run_in_nhwc)


@prepare(*_IN_TWO_DIMENSIONS)
def pool_frames_and_then_depth(
    op: Operation, x: Value, ksize: tuple[int, ...], padding: str
) -> Replacement:
    """Averages part too, since every frame of a window has as many real cells as the others."""

    def pooled(images: Value, axes: list[Sweep]) -> Value:
        taps, strides = [1] * 4, [1] * 4
        for place, sweep in enumerate(axes, 1):
            taps[place], strides[place] = sweep.taps, sweep.stride
        if {*taps, *strides} == {1}:
            return images
        pool = _IN_TWO_DIMENSIONS[op.definition]
        return pool(images, ksize=tuple(taps), strides=tuple(strides), padding=padding)

    batch, depth, height, width, channels = sizes = sizes_of(x)
    deep, *flat = sweeps(window_for(op), sizes, ksize[1:-1])
    frames = pooled(reshape_to(x, [multiply([batch, depth]), height, width, channels]), flat)
    left = [sweep.stops for sweep in flat]
    result = pooled(reshape_to(frames, [batch, depth, multiply(left), channels]), [deep])
    return reshape_to(result, [batch, deep.stops, *left, channels])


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
