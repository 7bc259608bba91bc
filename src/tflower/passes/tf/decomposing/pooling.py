"""Pooling, in simpler `tf` ops."""

import math
from functools import partial

from tflower.dialects import tf
from tflower.dialects.tf.layout import window_of
from tflower.dialects.tf.pooling import channels_per_maximum
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of
from tflower.ir import ElementType, Operation, Value
from tflower.ir.types import I32
from tflower.passes.tf.positions import quotient
from tflower.passes.tf.windows import Sweep, run_in_nhwc, sweeps, window_for
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)


@rules(tf.MaxPoolV2)
def use_window_attributes(op: Operation, x: Value, ksize: Value, strides: Value) -> Replacement:
    if ksize.ints() is None or strides.ints() is None:
        raise Unsupported("its window is not a constant")
    return tf.MaxPool(x, ksize=ksize.ints(), strides=strides.ints(), **op.attrs)


@rules(tf.MaxPool)
def pool_channels_by_reducing(op: Operation, x: Value, data_format: str) -> Replacement:
    taps = channels_per_maximum(**op.attrs)
    if taps == 1:
        return None
    if data_format != "NHWC":
        return run_in_nhwc(op)
    *outer, channels = sizes_of(x)
    if isinstance(channels, int) and channels % taps:
        raise Unsupported(f"its window of {taps} does not divide {channels} channels")
    return tf.Max(reshape_to(x, [*outer, quotient(channels, taps), taps]), [4])


def _picked(x: Value, places: Value) -> Value:
    return tf.GatherV2(tf.Reshape(x, [-1]), places, 0)


def _offsets(x: Value, axis: int) -> Value:
    """What each position along an axis adds to a place in the flattened image `x`."""
    sizes = sizes_of(x)
    steps = tf.Range(0, sizes[axis], 1) * multiply(sizes[axis + 1 :])
    return tf.Reshape(steps, [-1, *[1] * (3 - axis)])


def _first_maxima(x: Value, sweep: Sweep) -> Value:
    """Along one axis, as places in the flattened image."""
    cells = sweep.nearest_cells()
    taps = tf.ArgMax(tf.GatherV2(x, cells, sweep.axis), sweep.axis + 1, output_type=I32)
    rows = tf.Reshape(tf.Range(0, sweep.stops, 1) * sweep.taps, [-1, *[1] * (3 - sweep.axis)])
    places = _picked(cells * multiply(sizes_of(x)[sweep.axis + 1 :]), taps + rows)
    batch, across, channels = (_offsets(x, axis) for axis in range(4) if axis != sweep.axis)
    return places + (batch + across) + channels


@rules(tf.MaxPoolWithArgmax)
def find_maxima_by_axis(
    op: Operation,
    x: Value,
    ksize: tuple[int, ...],
    include_batch_in_index: bool,
    Targmax: ElementType,
) -> Replacement:
    """The first maximum of a window is the first in the first row that has one."""
    window = window_for(op, partial(window_of, data_format="NHWC"))
    sizes = sizes_of(x)
    down, across = sweeps(window, sizes, ksize[1:3])
    numbers = tf.SelectV2(tf.Equal(x, x), x, -math.inf) if x.element.is_float else x
    in_rows = _first_maxima(numbers, across)
    places = _picked(in_rows, _first_maxima(_picked(numbers, in_rows), down))
    if x.element.is_float:  # No later cell is greater than a NaN that comes first.
        rows, columns = (tf.GatherV2(sweep.nearest_cells(), 0, 1) for sweep in (down, across))
        start = _offsets(x, 0) + _offsets(x, 3)
        corners = tf.GatherV2(tf.GatherV2(x, rows, 1), columns, 2)
        first = tf.Reshape(rows * multiply(sizes[2:]), [-1, 1, 1]) + tf.Reshape(
            columns * sizes[3], [-1, 1]
        )
        places = tf.SelectV2(tf.Equal(corners, corners), places - start, first) + start
    given = places if include_batch_in_index else places - _offsets(x, 0)
    return [_picked(x, places), tf.Cast(given, DstT=Targmax)]
