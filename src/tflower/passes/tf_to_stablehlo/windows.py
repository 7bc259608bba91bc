"""The borders of convolution and pooling, which for `SAME` depend on the size of the image."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from tflower.dialects.tf.layout import TO_NHWC, from_nhwc
from tflower.ir import Operation, Value
from tflower.kernels.windows import Window
from tflower.passes.stablehlo.building import pad
from tflower.passes.stablehlo.sizes import Extent, are_known, extents_of, most, scalar
from tflower.passes.tf.windows import window_for

_T = TypeVar("_T")
Border = tuple[Extent, Extent]


class Sliding(NamedTuple):
    window: Window
    data_format: str

    @staticmethod
    def of(op: Operation) -> "Sliding":
        return Sliding(window_for(op), op.attrs["data_format"])

    @property
    def spatial_axes(self) -> tuple[int, ...]:
        return TO_NHWC[self.data_format][1:-1]

    def spatial(self, entries: Sequence[_T]) -> list[_T]:
        return [entries[axis] for axis in self.spatial_axes]

    def per_axis(self, spatial: Sequence[_T], other: _T) -> tuple[_T, ...]:
        return from_nhwc([other, *spatial, other], self.data_format)

    def borders(self, sizes: Sequence[Extent], taps: Sequence[Extent]) -> list[Border]:
        strides, dilations, padding = self.window
        if padding != "SAME":
            return [(0, 0)] * len(strides) if isinstance(padding, str) else list(padding)
        totals = [
            most((count - 1) * dilation - (size + stride - 1) % stride, 0)
            for size, count, stride, dilation in zip(sizes, taps, strides, dilations, strict=True)
        ]
        return [(total // 2, total - total // 2) for total in totals]

    def padded(
        self, x: Value, borders: Sequence[Border], fill: object = 0, gaps: Sequence[int] = ()
    ) -> Value:
        low, high = (self.per_axis(side, 0) for side in zip(*borders, strict=True))
        return pad(x, scalar(fill, x.element), low, high, gaps and self.per_axis(gaps, 0))

    def with_static_borders(
        self, x: Value, taps: Sequence[Extent], fill: object = 0
    ) -> tuple[Value, list[tuple[int, int]]]:
        """An op's borders are attributes. Those that are not known yet are added to `x` instead."""
        borders = self.borders(self.spatial(extents_of(x)), taps)
        known = static_borders(borders)
        return (x, known) if known else (self.padded(x, borders, fill), [(0, 0)] * len(taps))


def static_borders(borders: Sequence[Border]) -> list[tuple[int, int]] | None:
    amounts = [amount for border in borders for amount in border]
    return list(zip(amounts[::2], amounts[1::2], strict=True)) if are_known(amounts) else None
