"""Ops that add a border."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.ir import Array, Inferred, Semantics, Shape, Value
from tflower.kernels.checks import as_shape, indices, one_of_choices, require, same_element
from tflower.kernels.creation import zero_of

_NUMPY_MODES: dict[str, Any] = {"REFLECT": "reflect", "SYMMETRIC": "symmetric"}


def _infer_pad(x: Value, paddings: Value, *fill: Value) -> Inferred:
    element = same_element(x, *fill)
    if x.shape is None:
        return element, None
    amounts = indices(paddings, 2 * len(x.shape))
    require(all(n >= 0 for n in amounts if isinstance(n, int)), "has negative padding")
    return element, as_shape(
        size + amounts[2 * axis] + amounts[2 * axis + 1] for axis, size in enumerate(x.shape)
    )


def _check_mirrored(shape: Shape, amounts: Sequence[int], mode: str) -> None:
    for place, amount in enumerate(amounts):
        size = shape[place // 2]
        if isinstance(size, int) and amount:
            require(amount <= size - (mode == "REFLECT"), "pads by more than it has to mirror")


def _infer_mirror_pad(x: Value, paddings: Value, mode: str) -> Inferred:
    one_of_choices(mode, _NUMPY_MODES, "mode")
    inferred = _infer_pad(x, paddings)
    if x.shape:
        _check_mirrored(x.shape, paddings.ints() or (), mode)
    return inferred


def _mirror_pad(x: Array, paddings: Array, mode: str) -> Any:
    _check_mirrored(x.shape, paddings.ravel().tolist(), mode)
    return np.pad(x, paddings, _NUMPY_MODES[mode]) if x.ndim else x


def _pad(x: Array, paddings: Array, fill: Array | None = None) -> Array:
    border = zero_of(x.dtype) if fill is None else fill
    return np.pad(x, paddings, constant_values=border) if x.ndim else x


PAD = Semantics(_infer_pad, _pad)
MIRROR_PAD = Semantics(_infer_mirror_pad, _mirror_pad)
