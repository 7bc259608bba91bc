"""Projective transforms of NHWC images."""

from collections.abc import Callable

from tflower.kernels.toolkit import Tensor, Toolkit


def _reflected(do: Toolkit, at: Tensor, length: Tensor) -> Tensor:
    period = length * 2
    rest = do.absolute(at) - do.floor(do.absolute(at) / period) * period
    before = do.where(do.less(length, rest), period - rest, rest - 1)
    after = do.where(do.less(rest, length), rest, period - rest - 1)
    return _clamped(do, do.where(do.less(at, 0), before, after), length)


def _wrapped(do: Toolkit, at: Tensor, length: Tensor) -> Tensor:
    """TensorFlow counts the turns by one less than the length that it then takes off."""
    turns = do.floor(do.absolute(at) / do.maximum(length - 1, 1))
    after = do.where(do.less(length - 1, at), at - turns * length, at)
    return _clamped(do, do.where(do.less(at, 0), at + (turns + 1) * length, after), length)


def _clamped(do: Toolkit, at: Tensor, length: Tensor) -> Tensor:
    return do.clip(at, 0, length - 1)


FILL_MODES: dict[str, Callable[[Toolkit, Tensor, Tensor], Tensor]] = {
    "CONSTANT": lambda do, at, length: at,
    "NEAREST": _clamped,
    "REFLECT": _reflected,
    "WRAP": _wrapped,
}
"""Where each reads for a position that may be outside the image."""


def _rounded(do: Toolkit, at: Tensor) -> Tensor:
    """Halves go away from 0, as far as that decides between a pixel and the fill."""
    below = do.floor(at)
    rounded = do.where(do.less(at - below, 0.5), below, below + 1)
    return do.where(do.less_equal(at, -0.5), -1, rounded)


def project(
    do: Toolkit,
    x: Tensor,
    transforms: Tensor,
    size: Tensor,
    fill: Tensor = 0,
    *,
    interpolation: str,
    fill_mode: str,
) -> Tensor:
    """`transforms` has a row for each image, or one for all."""
    batch, height, width, channels = do.sizes(x)
    fill, pixels = (
        do.as_type_of(fill, x),
        do.reshape(x, [do.as_index(batch) * height * width, channels]),
    )
    factors = do.unstack(do.reshape(transforms, [-1, 1, 1, 8]), 8)
    rows, columns = map(do.count_to, do.entries(size, 2))
    across, down, depth = (
        a * columns + b * do.expand_dims(rows, 1) + c
        for a, b, c in (factors[:3], factors[3:6], (*factors[6:], 1))
    )
    is_infinite = do.equal(depth, 0)
    depth = do.where(is_infinite, 1, depth)
    tall, wide = do.as_float(height), do.as_float(width)
    across = FILL_MODES[fill_mode](do, across / depth, wide)
    down = FILL_MODES[fill_mode](do, down / depth, tall)
    tops = do.reshape(do.as_index(do.count_to(batch)) * height, [-1, 1, 1])

    def read(row: Tensor, column: Tensor) -> Tensor:
        fits = (do.equal(_clamped(do, at, n), at) for at, n in ((row, tall), (column, wide)))
        is_inside = do.logical_and(*fits)
        row, column = (do.as_index(do.where(is_inside, at, 0)) for at in (row, column))
        found = do.take(pixels, (tops + row) * width + column, 0)
        return do.where(do.expand_dims(is_inside, -1), found, fill)

    def between(at: Tensor, value_at: Callable[[Tensor], Tensor]) -> Tensor:
        low = do.floor(at)
        shares = do.expand_dims(low + 1 - at, -1), do.expand_dims(at - low, -1)
        return shares[0] * value_at(low) + shares[1] * value_at(low + 1)

    def along(row: Tensor) -> Tensor:
        return between(across, lambda column: do.as_float(read(row, column)))

    if interpolation == "NEAREST":
        result = read(_rounded(do, down), _rounded(do, across))
    else:
        result = do.as_type_of(between(down, along), x)
    return do.where(do.expand_dims(is_infinite, -1), fill, result)
