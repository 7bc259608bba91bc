"""Reading a deferred constant without making the whole of it.

Nearly all weights are transposed and scaled, and neither needs a full copy.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tflower.ir.copying import copy_into
from tflower.ir.dense import Array, Deferred, Dense, Reshape, Scale, Transpose

LARGEST_BAND = 1 << 23
_USUAL_BAND = 1 << 21
_FEWEST_ROWS = 128
"""In a band of a transpose. With fewer, too little is read from each page."""


class Room(threading.local):
    """A thread's memory for one band after another, since fresh pages cost more than a copy."""

    def __init__(self) -> None:
        self._bytes: Array = np.empty(0, np.uint8)

    def like(self, values: Array) -> Array:
        if len(self._bytes) < values.nbytes:
            self._bytes = np.empty(values.nbytes, np.uint8)
        return self._bytes[: values.nbytes].view(values.dtype).reshape(values.shape)


class View(NamedTuple):
    """The product of `values` with each of `factors` in turn, which all have its shape."""

    values: Array
    factors: tuple[Array, ...] = ()

    def transpose(self, axes: tuple[int, ...]) -> View:
        return View(self.values.transpose(axes), tuple(f.transpose(axes) for f in self.factors))

    def bands(self) -> Iterator[View]:
        """Runs of its elements, in order, of at most `LARGEST_BAND` bytes each."""
        values = self.values
        if values.nbytes <= min(_USUAL_BAND, LARGEST_BAND):
            yield self
            return
        axis, row = 0, values.nbytes // len(values)
        while row > LARGEST_BAND:
            axis += 1
            row //= values.shape[axis]
        step = min(max(_USUAL_BAND // row // _FEWEST_ROWS, 1) * _FEWEST_ROWS, LARGEST_BAND // row)
        for outer in np.ndindex(values.shape[:axis]):
            for start in range(0, values.shape[axis], step):
                index = (*outer, slice(start, start + step))
                yield View(values[index], tuple(f[index] for f in self.factors))

    def as_bytes(self, room: Room) -> Array:
        """Of a band. They last until this thread uses `room` again."""
        values = self.values
        if self.factors or not values.flags.c_contiguous:
            target = room.like(values)
            if not values.flags.c_contiguous:
                copy_into(target, values)
                values = target
            with np.errstate(all="ignore"):
                for factors in self.factors:
                    values = np.multiply(values, factors, out=target)
        return values.reshape(-1).view(np.uint8)


def without_reshapes(constant: Dense) -> Dense:
    """One with the same elements in the same order."""
    if isinstance(constant, Deferred):
        constant.refuse_if_made_up()
    while isinstance(constant, Deferred) and isinstance(constant.recipe, Reshape):
        constant = constant.sources[0]
    return constant


def view_of(constant: Dense) -> View:
    steps = []
    while isinstance(constant, Deferred) and isinstance(constant.recipe, Transpose | Scale):
        steps.append(constant)
        constant = constant.sources[0]
    view = View(constant.array())
    for step in reversed(steps):
        if isinstance(step.recipe, Transpose):
            view = view.transpose(step.recipe.axes)
        else:
            factors = np.broadcast_to(step.sources[1].array(), step.shape)
            view = View(view.values, (*view.factors, factors))
    return view
