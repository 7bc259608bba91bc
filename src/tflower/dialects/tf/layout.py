"""The `data_format` and window attributes of `tf` ops, read as NHWC."""

from collections.abc import Sequence
from typing import Any, TypeVar

from tflower.ir import Array
from tflower.kernels.checks import integers, one_of_choices, require
from tflower.kernels.windows import Window

_T = TypeVar("_T")

TO_NHWC = {"NHWC": (0, 1, 2, 3), "NCHW": (0, 2, 3, 1)}
FROM_NHWC = {"NHWC": (0, 1, 2, 3), "NCHW": (0, 3, 1, 2)}


def as_nhwc(items: Sequence[_T], data_format: str) -> tuple[_T, ...]:
    one_of_choices(data_format, TO_NHWC, "data_format")
    return tuple(items[axis] for axis in TO_NHWC[data_format])


def from_nhwc(items: Sequence[_T], data_format: str) -> tuple[_T, ...]:
    return tuple(items[axis] for axis in FROM_NHWC[data_format])


def array_as_nhwc(x: Array, data_format: str) -> Array:
    return x.transpose(TO_NHWC[data_format])


def array_from_nhwc(x: Array, data_format: str) -> Array:
    return x.transpose(FROM_NHWC[data_format])


def channel_axis(data_format: str, rank: int) -> int:
    one_of_choices(data_format, ("NHWC", "NCHW", "NDHWC", "NCDHW"), "data_format")
    require(rank >= 2, "its input must have rank 2 or more")
    return rank - 1 if data_format.endswith("C") else 1


def spatial(values: Sequence[int], data_format: str, attribute: str) -> tuple[int, ...]:
    batch, *sizes, channels = as_nhwc(integers(values, 4, 1, attribute), data_format)
    require(batch == channels == 1, f"{attribute} along the batch or channels is not supported")
    return tuple(sizes)


def window_of(
    strides: Sequence[int],
    padding: str,
    data_format: str,
    dilations: Sequence[int] = (1, 1, 1, 1),
    explicit_paddings: Sequence[int] = (),
    **_: Any,
) -> Window:
    one_of_choices(padding, ("SAME", "VALID", "EXPLICIT"), "padding")
    steps = spatial(strides, data_format, "strides"), spatial(dilations, data_format, "dilations")
    if padding != "EXPLICIT":
        return Window(*steps, padding)
    amounts = integers(explicit_paddings, 8, 0, "explicit_paddings")
    pairs = list(zip(amounts[::2], amounts[1::2], strict=True))
    batch, *borders, channels = as_nhwc(pairs, data_format)
    require(batch == channels == (0, 0), "cannot pad the batch or channels")
    return Window(*steps, tuple(borders))
