"""Writing the elements of constants a band at a time, on two threads."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import BinaryIO

from tflower.formats.threads import on_two_threads
from tflower.ir import Dense
from tflower.ir.dense import Deferred
from tflower.ir.views import Room, View, view_of, without_reshapes
from tflower.telling import Advance, working

_WORTH_A_THREAD = 1 << 17
_WORTH_RESERVING = 1 << 22
_MOST_ELEMENTS_IN_PAIRS = 1 << 22
"""Two constants are computed at once only if no step of either has more elements."""


@contextmanager
def streaming(file: BinaryIO, size: int) -> Iterator[Callable[[Dense], None]]:
    """A function that writes a constant's elements, among the next `size` bytes of `file`.

    For a large one it leaves a gap, which is filled as the block ends.
    """
    if size >= _WORTH_RESERVING and hasattr(os, "posix_fallocate"):
        with suppress(OSError):  # It only makes writing faster, and that tells of a full disk.
            os.posix_fallocate(file.fileno(), file.tell(), size)
    with working("writing", size, "bytes") as advance:
        stream = _Stream(file, advance)
        yield stream.write
        stream.fill_gaps()


class _Stream:
    def __init__(self, file: BinaryIO, advance: Advance) -> None:
        self._file, self._advance = file, advance
        self._lock = threading.Lock()
        self._room = Room()
        self._gaps: list[tuple[int, Dense]] = []

    def write(self, constant: Dense) -> None:
        source = without_reshapes(constant)
        size = source.size * source.element.dtype.itemsize
        if size >= _WORTH_A_THREAD and self._file.seekable():
            self._gaps.append((self._file.seek(size, os.SEEK_CUR) - size, source))
        else:
            for band in view_of(source).bands():
                self._advance(self._file.write(band.as_bytes(self._room).data))

    def fill_gaps(self) -> None:
        if not self._gaps:
            return
        end = self._file.tell()
        on_two_threads(self._fill, [gap for gap in self._gaps if not _is_huge(gap[1])])
        for start, constant in self._gaps:
            if _is_huge(constant):
                on_two_threads(self._write_band, _placed_bands(start, constant))
        self._file.seek(end)

    def _fill(self, gap: tuple[int, Dense]) -> None:
        for placed in _placed_bands(*gap):
            self._write_band(placed)

    def _write_band(self, placed: tuple[int, View]) -> None:
        start, band = placed
        data = band.as_bytes(self._room).data
        with self._lock:  # The system takes one write to a file at a time in any case.
            self._file.seek(start)
            self._advance(self._file.write(data))


def _is_huge(constant: Dense) -> bool:
    return isinstance(constant, Deferred) and constant.largest_step() > _MOST_ELEMENTS_IN_PAIRS


def _placed_bands(start: int, constant: Dense) -> list[tuple[int, View]]:
    bands = list(view_of(constant).bands())
    starts = accumulate((band.values.nbytes for band in bands), initial=start)
    return list(zip(starts, bands, strict=False))
