"""Copying strided views, such as transposes, in an order that suits the cache."""

import numpy as np

from tflower.ir.spilling import Array

_TILE = 512
_FEWEST_IN_A_TILE = 1 << 16
_CACHE_LINE = 64
_FITS_THE_CACHE = 1 << 15


def contiguous(view: Array) -> Array:
    """The same elements in row-major order: `view` itself, if it has that."""
    if view.flags.c_contiguous:
        return view
    copy = np.empty(view.shape, view.dtype)
    copy_into(copy, view)
    return copy


def copy_into(target: Array, view: Array) -> None:
    """`target` is contiguous, and has the shape of `view`."""
    if view.nbytes > _FITS_THE_CACHE and not view.dtype.hasobject:
        # The iterator merges neighbouring axes where it can, so that a filter becomes a matrix.
        (merged,) = np.nditer(view, order="C").itviews
        if merged.ndim == 2 and 0 < merged.strides[0] < merged.strides[1]:
            return _transpose_into(target.reshape(merged.shape), merged.T)
    return np.copyto(target, view)


def _transpose_into(target: Array, matrix: Array) -> None:
    """Each tile is copied as it lies first. Its rows, if a power of two apart, evict each other."""
    width = min(matrix.shape[1], max(_TILE, _TILE**2 // len(matrix)))
    height = min(len(matrix), max(_TILE, _FEWEST_IN_A_TILE // matrix.shape[1]))
    padding = _CACHE_LINE // matrix.itemsize if width * matrix.itemsize > _CACHE_LINE else 0
    room = np.empty((height, width + padding), matrix.dtype)
    for left in range(0, matrix.shape[1], width):
        for top in range(0, len(matrix), height):
            source = matrix[top : top + height, left : left + width]
            tile = room[: len(source), : source.shape[1]]
            tile[...] = source
            target[left : left + width, top : top + height] = tile.T
