"""Ops that add a border."""

from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.formats.keras.building import choice, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.ops.declaring import op
from tflower.formats.keras.ops.operands import axes, integers, tensor
from tflower.ir import Value


@op("Pad pad*", pad_width="paddings")
def _pad(
    call: Call, x: Any, constant_values: Any = None, *, paddings: Any, mode: str = "constant"
) -> Value:
    x = tensor(x)
    if call.generation == 3:
        paddings = np.broadcast_to(paddings, (rank_of(x), 2))
    if choice(mode.lower(), "constant reflect symmetric", "mode") != "constant":
        return tf.MirrorPad(x, integers(paddings), mode=mode.upper())
    if constant_values is None or constant_values == 0:
        return tf.Pad(x, integers(paddings))
    return tf.PadV2(x, integers(paddings), tensor(constant_values, x.element))


def paddings_for(x: Value, borders: dict[int, Any]) -> Value:
    """`borders` has a pair of sizes for some of the axes."""
    by_axis = dict(zip(axes(x, list(borders)), borders.values(), strict=True))
    return integers([by_axis.get(axis, [0, 0]) for axis in range(rank_of(x))])
