"""What convolution, pooling and image ops need on the way to any back end."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tflower.dialects import tf
from tflower.dialects.tf.layout import CHANNELS_LAST, as_nhwc, window_of
from tflower.dialects.tf.sizes import RunTimeSize, multiply, vector_of
from tflower.ir import InvalidOp, Operation, Value, is_static
from tflower.kernels.windows import Window
from tflower.passes.tf.data_format import in_format
from tflower.passes.tf.positions import minus, most, plus, quotient
from tflower.rewrite import Replacement, Unsupported

_FARTHEST = 2**28
"""So that sums of positions stay within 32 bits."""


def run_in_nhwc(op: Operation) -> Replacement:
    """The same op with its channels last, between two transposes."""
    return in_format(CHANNELS_LAST[len(op.attrs["data_format"])], op)


def window_for(op: Operation, read: Callable[..., Window] = window_of) -> Window:
    try:
        return read(**op.attrs)
    except InvalidOp as problem:
        raise Unsupported(str(problem)) from None


def filter_shape(weights: Value) -> tuple[int, ...]:
    if not is_static(weights.shape):
        raise Unsupported("the shape of its filter is not static")
    return weights.shape


def transposed_groups(op: Operation) -> int:
    """Of a transposed convolution. Where its channels are not known, it can have only one."""
    shape, weights = op.result.shape, op.operands[1].shape
    sizes = shape and weights and (as_nhwc(shape, op.attrs["data_format"])[-1], weights[-2])
    return sizes[0] // sizes[1] if is_static(sizes) else 1


class Sweep(NamedTuple):
    """A window on its way along one axis, which has `size` cells without its borders."""

    axis: int
    size: RunTimeSize
    taps: int
    stride: int
    dilation: int
    padding: str | tuple[int, int]

    @property
    def reach(self) -> int:
        """From the first tap to the last."""
        return (self.taps - 1) * self.dilation

    @property
    def stops(self) -> RunTimeSize:
        if self.padding == "SAME":
            return quotient(plus(self.size, self.stride - 1), self.stride)
        extra = 0 if isinstance(self.padding, str) else sum(self.padding)
        return quotient(plus(self.size, extra - self.reach + self.stride - 1), self.stride)

    @property
    def overhang(self) -> RunTimeSize:
        """How far the last window would end past the axis, without a border before the first."""
        if self.stride == 1 and self.padding == "SAME":
            return self.reach
        return minus(
            plus(multiply([self.stops, self.stride]), self.reach + 1 - self.stride), self.size
        )

    @property
    def border(self) -> tuple[RunTimeSize, RunTimeSize]:
        if not isinstance(self.padding, str):
            return self.padding
        total = most(self.overhang, 0) if self.padding == "SAME" and self.reach else 0
        before = quotient(total, 2)
        return before, minus(total, before)

    def places(self, first: RunTimeSize = 0) -> Value:
        """Where each tap is, with a row for each stop."""
        starts = tf.Range(0, self.stops, 1) * self.stride + first
        return tf.ExpandDims(starts, 1) + tf.Range(0, self.taps, 1) * self.dilation

    def cells(self) -> Value:
        """The same on the axis without its borders, which a tap may be outside of."""
        return self.places(minus(0, self.border[0]))

    def nearest_cells(self) -> Value:
        """With the cell at the edge in place of the border, which changes no maximum."""
        return tf.Minimum(tf.Maximum(self.cells(), 0), minus(self.size, 1))


def sweeps(window: Window, sizes: Sequence[RunTimeSize], taps: Sequence[int]) -> list[Sweep]:
    """`sizes` are those of all axes, with the channels last."""
    given = window.padding
    paddings: Sequence[str | tuple[int, int]] = (
        [given] * len(taps) if isinstance(given, str) else given
    )
    axes = zip(sizes[1:-1], taps, window.strides, window.dilations, paddings, strict=True)
    found = [Sweep(axis, *entries) for axis, entries in enumerate(axes, 1)]
    if max(math.prod(taps), *(max(s.reach, s.stride, s.dilation) for s in found)) > _FARTHEST:
        raise Unsupported("its window is too large")
    return found


def with_borders(x: Value, borders: Sequence[tuple[RunTimeSize, RunTimeSize]]) -> Value:
    """With zeros before and after each of the axes between the batch and the channels."""
    amounts = [0, 0, *(amount for border in borders for amount in border), 0, 0]
    if all(amount == 0 for amount in amounts):
        return x
    return tf.Pad(x, tf.Reshape(vector_of(amounts), [-1, 2]))
