"""The window of a convolution or a pooling, as LiteRT's ops take it."""

from typing import Any

from tflower.kernels.windows import Window


def explicit_borders(window: Window) -> list[tuple[int, int]] | None:
    return None if isinstance(window.padding, str) else [(0, 0), *window.padding, (0, 0)]


def stride_attributes(window: Window) -> dict[str, Any]:
    return {"padding": window.padding, "stride_h": window.strides[0], "stride_w": window.strides[1]}
