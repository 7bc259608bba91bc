"""Ops with a `data_format`: what of them depends on it, and their windows read as NHWC.

Here NHWC stands for the format with the channels last, which for a volume is NDHWC.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from tflower.dialects.tf.devices import Gpus
from tflower.dialects.tf.dialect import DIALECT
from tflower.dialects.tf.permutations import Order, inverse, permuted
from tflower.ir import Array, InvalidOp, OpDef, Operation, Semantics
from tflower.ir.types import F16
from tflower.kernels.checks import integers, one_of_choices, require
from tflower.kernels.windows import Window

_T = TypeVar("_T")

TO_NHWC = {
    "NHWC": (0, 1, 2, 3),
    "NCHW": (0, 2, 3, 1),
    "NDHWC": (0, 1, 2, 3, 4),
    "NCDHW": (0, 2, 3, 4, 1),
}
FROM_NHWC = {name: inverse(order) for name, order in TO_NHWC.items()}
CHANNELS_FIRST = {4: "NCHW", 5: "NCDHW"}
CHANNELS_LAST = {4: "NHWC", 5: "NDHWC"}
BETWEEN: Mapping[tuple[str, str], Order] = {
    ("NCHW", "NHWC"): TO_NHWC["NCHW"],
    ("NHWC", "NCHW"): FROM_NHWC["NCHW"],
    ("NCDHW", "NDHWC"): TO_NHWC["NCDHW"],
    ("NDHWC", "NCDHW"): FROM_NHWC["NCDHW"],
}
"""The transpose that takes an image from one format to another."""

_ENTRIES_PER_AXIS = {"ksize": 1, "strides": 1, "dilations": 1, "explicit_paddings": 2}


class Layout(NamedTuple):
    """What depends on an op's `data_format`, besides the attributes with entries for each axis."""

    images: str = "x"
    """The operands that are laid out in it."""
    vectors: str = ""
    """The operands that have an entry for each axis."""
    results: tuple[int, ...] = (0,)
    fastest: Callable[[Operation, Gpus], str | None] = lambda *_: None
    """The format that GPUs prefer, if any."""
    folds: Callable[[Operation], bool] = lambda _: False
    """Whether the op should take on whichever format saves a transpose."""
    is_pointwise: bool = False
    """It only broadcasts along the channels, so it needs no kernel for each format."""
    any_rank: bool = False


class LayoutSensitiveOp(OpDef):
    layout: Layout

    def places(self, names: str) -> list[int]:
        return [self.operand_names.index(name) for name in names.split()]


def declare_with_layout(
    name: str, operands: str, semantics: Semantics, layout: Layout, results: str = "", **attrs: Any
) -> LayoutSensitiveOp:
    attrs["data_format"] = attrs.pop("data_format", "NHWC")
    definition = LayoutSensitiveOp(DIALECT, name, operands, semantics, attrs, results)
    definition.layout = layout
    DIALECT.ops[name] = definition
    return definition


def attributes_in(data_format: str, op: Operation) -> dict[str, Any]:
    """The attributes that `op` has once it is changed to this other format."""
    order = BETWEEN[op.attrs["data_format"], data_format]
    return {
        name: permuted(value, order, _ENTRIES_PER_AXIS[name])
        if name in _ENTRIES_PER_AXIS
        else value
        for name, value in op.attrs.items()
    } | {"data_format": data_format}


def fastest_for_cudnn(op: Operation, gpus: Gpus) -> str:
    """Tensor cores work on f16 in NHWC. Everything else is faster in NCHW."""
    return "NHWC" if op.result.element is F16 and gpus.have_tensor_cores else "NCHW"


def as_nhwc(items: Sequence[_T], data_format: str) -> tuple[_T, ...]:
    one_of_choices(
        data_format, (CHANNELS_LAST[len(items)], CHANNELS_FIRST[len(items)]), "data_format"
    )
    return tuple([items[axis] for axis in TO_NHWC[data_format]])


def from_nhwc(items: Sequence[_T], data_format: str) -> tuple[_T, ...]:
    return tuple([items[axis] for axis in FROM_NHWC[data_format]])


def array_as_nhwc(x: Array, data_format: str) -> Array:
    return x.transpose(TO_NHWC[data_format])


def array_from_nhwc(x: Array, data_format: str) -> Array:
    return x.transpose(FROM_NHWC[data_format])


def channel_axis(data_format: str, rank: int) -> int:
    one_of_choices(data_format, TO_NHWC, "data_format")
    require(rank >= 2, "its input must have rank 2 or more")
    return rank - 1 if data_format.endswith("C") else 1


def per_axis(values: Sequence[int], data_format: str, attribute: str) -> tuple[int, ...]:
    return _per_axis(data_format, attribute, *values)


@lru_cache(maxsize=256, typed=True)
def _per_axis(data_format: str, attribute: str, *values: int) -> tuple[int, ...]:
    """Many rules ask for an op's window, and a model has few different ones."""
    one_of_choices(data_format, TO_NHWC, "data_format")
    return as_nhwc(integers(values, len(data_format), 1, attribute), data_format)


def spatial_window(
    strides: Sequence[int],
    padding: str,
    data_format: str,
    dilations: Sequence[int] | None = None,
    explicit_paddings: Sequence[int] = (),
    **_: Any,
) -> Window:
    """The window along the spatial axes, whatever is asked for along the other axes."""
    one_of_choices(padding, ("SAME", "VALID", "EXPLICIT"), "padding")
    steps = per_axis(strides, data_format, "strides")[1:-1]
    rates = (
        (1,) * len(steps)
        if dilations is None
        else per_axis(dilations, data_format, "dilations")[1:-1]
    )
    if padding != "EXPLICIT":
        return Window(steps, rates, padding)
    amounts = integers(explicit_paddings, 2 * len(data_format), 0, "explicit_paddings")
    pairs = list(zip(amounts[::2], amounts[1::2], strict=True))
    return Window(steps, rates, as_nhwc(pairs, data_format)[1:-1])


def window_of(**attrs: Any) -> Window:
    """The whole of an op's window. Others are valid IR, but there is no kernel for them."""
    window, layout = spatial_window(**attrs), attrs["data_format"]
    for name in ("ksize", "strides", "dilations"):
        if name in attrs:
            batch, *_, channels = per_axis(attrs[name], layout, name)
            if not batch == channels == 1:
                raise InvalidOp(f"{name} along the batch or channels is not supported")
    if not isinstance(window.padding, str):
        is_spatial = sum(attrs["explicit_paddings"]) == sum(map(sum, window.padding))
        require(is_spatial, "cannot pad the batch or channels")
    return window


def axes_beside_channels(data_format: str, rank: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(rank) if axis != channel_axis(data_format, rank))
