"""The means and covariances of the inputs that a layer's weights are multiplied with."""

from copy import copy
from typing import Self

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Array, Size
from tflower.passes.quantize.layers import Layer

_ROWS_PER_SAMPLE = 48


def groups_of(layer: Layer) -> int | None:
    """How many sets of its outputs read different inputs. None if its inputs are not sampled."""
    definition, shape = layer.op.definition, layer.weights.shape
    if definition is tfl.fully_connected:
        return 1
    channels: Size | None = layer.x.shape[-1] if layer.x.shape else None
    if definition is tfl.transpose_conv or not isinstance(channels, int):
        return None
    return channels if definition is tfl.depthwise_conv_2d else channels // shape[-1]


def by_column(layer: Layer, by_channel: Array) -> Array:
    """From a number for each channel of the input, the one that each weight meets.

    It broadcasts to the layer's matrix.
    """
    shape = layer.weights.shape
    if layer.op.definition is tfl.fully_connected:
        return np.resize(by_channel, (1, layer.columns))
    per_group = 1 if layer.op.definition is tfl.depthwise_conv_2d else shape[-1]
    groups = np.tile(by_channel.reshape(-1, per_group), layer.columns // per_group)
    return groups.repeat(layer.outputs // len(groups), 0) if len(groups) > 1 else groups


class Moments:
    """By group, and by block of a row's columns. Products across blocks are not kept."""

    def __init__(self, layer: Layer, groups: int, widest: int) -> None:
        self.columns = layer.columns
        blocks = -(-self.columns // widest)
        self.shape = groups, blocks, -(-self.columns // blocks)
        self.rows = 0
        self.sums = np.zeros(self.shape)
        self.products = np.zeros((*self.shape, self.shape[-1]), np.float32)

    def add(self, layer: Layer, x: Array, random: np.random.Generator) -> None:
        """`x` is a stack of inputs."""
        rows = self.in_blocks(_patches(layer, x, self.shape[0], random))
        self.rows += rows.shape[2]
        self.sums += rows.sum(2, float)
        self.products += rows.swapaxes(2, 3) @ rows

    def in_blocks(self, rows: Array) -> Array:
        """From [group, row, column] to [group, block, row, column of the block]."""
        groups, blocks, width = self.shape
        if spare := blocks * width - self.columns:
            rows = np.pad(rows, ((0, 0), (0, 0), (0, spare)))
        return np.ascontiguousarray(rows.reshape(groups, -1, blocks, width).swapaxes(1, 2))

    def from_blocks(self, rows: Array) -> Array:
        return rows.swapaxes(1, 2).reshape(len(rows), rows.shape[2], -1)[..., : self.columns]

    def is_usable(self) -> bool:
        return bool(self.rows and np.isfinite(self.products).all())

    def means(self) -> Array:
        return self.sums / self.rows

    def covariances(self) -> Array:
        means = self.means()
        return np.asarray(self.products / self.rows - means[..., None] * means[..., None, :])

    def joined(self, other: Self) -> Self:
        both = copy(self)
        both.rows = self.rows + other.rows
        both.sums, both.products = self.sums + other.sums, self.products + other.products
        return both

    def scaled(self, factors: Array) -> Self:
        """They are `by_column`."""
        twin, blocked = copy(self), self._of_groups(factors)
        twin.sums = self.sums * blocked[:, :, 0]
        twin.products = self.products * blocked * blocked.swapaxes(2, 3)
        return twin

    def shifted(self, shifts: Array) -> Self:
        twin, blocked = copy(self), self._of_groups(shifts)
        twin.sums = self.sums + self.rows * blocked[:, :, 0]
        crossed = (self.sums + twin.sums)[..., None] * blocked / 2
        twin.products = (self.products + crossed + crossed.swapaxes(2, 3)).astype(np.float32)
        return twin

    def _of_groups(self, columns: Array) -> Array:
        return self.in_blocks(columns[:: len(columns) // self.shape[0], None])


def _patches(layer: Layer, x: Array, groups: int, random: np.random.Generator) -> Array:
    """Some of what one output is computed from, as [group, row, column]."""
    wanted = _ROWS_PER_SAMPLE * len(x)
    if layer.op.definition is tfl.fully_connected:
        rows = x.reshape(-1, layer.weights.shape[1])
        return rows[None, _some(len(rows), wanted, random)]
    images = x.reshape(-1, *x.shape[2:])
    window, taps = tfl.window_of(**layer.op.attrs), layer.weights.shape[1:3]
    counts = (len(images), *map(int, window.output_sizes(images.shape[1:3], taps)))  # type: ignore[arg-type]
    image, *corner = np.unravel_index(_some(int(np.prod(counts)), wanted, random), counts)
    borders = window.borders(images.shape[1:3], taps)
    places, is_inside = [], []
    for axis in (0, 1):
        offsets = np.arange(taps[axis]) * window.dilations[axis] - borders[axis][0]
        place = corner[axis][:, None] * window.strides[axis] + offsets
        places.append(place.clip(0, images.shape[1 + axis] - 1))
        is_inside.append(places[-1] == place)
    patches = images[image[:, None, None], places[0][:, :, None], places[1][:, None]]
    patches[~(is_inside[0][:, :, None] & is_inside[1][:, None])] = 0
    by_group = patches.reshape(len(image), taps[0] * taps[1], groups, -1).transpose(2, 0, 1, 3)
    return np.reshape(by_group, (groups, len(image), -1))


def _some(count: int, wanted: int, random: np.random.Generator) -> Array:
    return np.arange(count) if count <= wanted else random.integers(count, size=wanted)
