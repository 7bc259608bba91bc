"""The window of a convolution or a pooling, as LiteRT's ops take it."""

from typing import Any

from tflower.kernels.windows import Window


def explicit_borders(window: Window) -> list[tuple[int, int]] | None:
    return None if isinstance(window.padding, str) else [(0, 0), *window.padding, (0, 0)]


def stride_attributes(window: Window) -> dict[str, Any]:
    return {"padding": window.padding} | _by_axis("stride_{}", window.strides)


def window_attributes(window: Window) -> dict[str, Any]:
    return stride_attributes(window) | _by_axis("dilation_{}_factor", window.dilations)


def _by_axis(name: str, values: tuple[int, ...]) -> dict[str, Any]:
    return dict(zip(map(name.format, "dhw"[-len(values) :]), values, strict=True))
