"""Changing the colours of images, whose channels are last. A hue goes round from 0 to 1."""

from tflower.kernels.toolkit import Tensor, Toolkit


def _hue_and_extremes(do: Toolkit, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    red, green, blue = do.unstack(x, 3)
    low, high = (pick(pick(red, green), blue) for pick in (do.minimum, do.maximum))
    is_colored = do.less(low, high)
    spread = do.where(is_colored, high - low, 1)
    others = do.where(do.equal(green, high), (blue - red) / spread + 2, (red - green) / spread + 4)
    hue = do.where(do.equal(red, high), (green - blue) / spread, others) / 6
    return do.where(do.less(hue, 0), hue + 1, hue), low, high


def _mixed(do: Toolkit, hue: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """The colour of this hue whose channels range from `low` to `high`."""
    red, green, blue = (do.absolute(hue * 6 - peak) for peak in (3, 2, 4))
    shares = (do.clip(share, 0, 1) for share in (red - 1, -green + 2, -blue + 2))
    return do.stack([low + (high - low) * share for share in shares])


def _saturation(do: Toolkit, low: Tensor, high: Tensor) -> Tensor:
    is_lit = do.less(0, high)
    return do.where(is_lit, (high - low) / do.where(is_lit, high, 1), 0)


def rgb_to_hsv(do: Toolkit, x: Tensor) -> Tensor:
    hue, low, high = _hue_and_extremes(do, x)
    return do.stack([hue, _saturation(do, low, high), high])


def hsv_to_rgb(do: Toolkit, x: Tensor) -> Tensor:
    hue, saturation, value = do.unstack(x, 3)
    return _mixed(do, hue, value - value * saturation, value)


def adjust_hue(do: Toolkit, x: Tensor, delta: Tensor) -> Tensor:
    hue, low, high = _hue_and_extremes(do, x)
    turned = hue + do.as_type_of(delta, x)
    return _mixed(do, turned - do.floor(turned), low, high)


def adjust_saturation(do: Toolkit, x: Tensor, factor: Tensor) -> Tensor:
    hue, low, high = _hue_and_extremes(do, x)
    saturation = do.clip(_saturation(do, low, high) * do.as_type_of(factor, x), 0, 1)
    return _mixed(do, hue, high - high * saturation, high)


def adjust_contrast(do: Toolkit, x: Tensor, factor: Tensor) -> Tensor:
    wide = do.as_float(x)
    mean = do.mean(wide, (-3, -2), keepdims=True)
    return do.as_type_of((wide - mean) * factor + mean, x)
