"""What convolution, pooling and image ops need on the way to LiteRT, which has NHWC only."""

from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.layout import FROM_NHWC, TO_NHWC, as_nhwc
from tflower.ir import Operation, Value
from tflower.kernels.windows import Window
from tflower.rewrite import Replacement


def run_in_nhwc(op: Operation, x: Value, data_format: str) -> Replacement:
    """The same op in NHWC, between two transposes."""
    if data_format == "NHWC":
        return None
    attrs: dict[str, Any] = {"data_format": "NHWC"}
    for name in ("strides", "dilations", "ksize"):
        if name in op.attrs:
            attrs[name] = as_nhwc(op.attrs[name], data_format)
    if amounts := op.attrs.get("explicit_paddings"):
        pairs = as_nhwc([amounts[i : i + 2] for i in range(0, 8, 2)], data_format)
        attrs["explicit_paddings"] = sum(pairs, ())
    operands = op.definition.named_operands(op.operands)
    operands["x"] = tf.Transpose(x, TO_NHWC[data_format])
    if "sizes" in operands:
        operands["sizes"] = tf.Gather(operands["sizes"], TO_NHWC[data_format])
    return tf.Transpose(op.rebuild(*operands.values(), **attrs), FROM_NHWC[data_format])


def explicit_borders(window: Window) -> list[tuple[int, int]] | None:
    return None if isinstance(window.padding, str) else [(0, 0), *window.padding, (0, 0)]


def stride_attributes(window: Window) -> dict[str, Any]:
    return {"padding": window.padding, "stride_h": window.strides[0], "stride_w": window.strides[1]}
