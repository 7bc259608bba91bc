"""Reading parts of large files without copying them."""

import math
import mmap
import os
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import google_crc32c

from tflower.errors import Error
from tflower.ir import Array, Dense, ElementType, dense
from tflower.ir.dense import SMALL, Stored
from tflower.ir.reading import WORTH_MAPPING, read_range

_REGION, _MOST_REGIONS = 1 << 21, 8


class MappedFile:
    """An open file. Each part that is read is mapped alone, and unmapped with its last view."""

    def __init__(self, path: Path, opened: BinaryIO | None = None) -> None:
        self.path = path
        self._file = opened or path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self.size = os.fstat(self.fileno()).st_size

    def fileno(self) -> int:
        return self._file.fileno()

    def check(self, offset: int, size: int) -> None:
        if not 0 <= offset <= offset + size <= self.size:
            raise Error(
                f"{self.path.name} is truncated: it has {self.size:,} bytes, "
                f"but a tensor ends at {offset + size:,}"
            )

    def read(self, offset: int, size: int) -> Array:
        """The bytes, read-only."""
        self.check(offset, size)
        return read_range(self.fileno(), offset, size)


class Skimmer:
    """A whole file, for a reader that jumps from one tensor's end to the next.

    Touching a byte maps its neighbours too, up to megabytes of weights that nobody reads.
    """

    def __init__(self, file: MappedFile) -> None:
        self.data: mmap.mmap | bytes = b""
        if file.size:
            self.data = mmap.mmap(file.fileno(), file.size, access=mmap.ACCESS_READ)
        self._regions: set[int] = set()

    def visit(self, offset: int) -> None:
        """Say where the reader is, so that the pages behind it are let go now and then."""
        self._regions.add(offset // _REGION)
        if len(self._regions) > _MOST_REGIONS:
            self._regions.clear()
            if isinstance(self.data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
                with suppress(OSError):  # The program may have locked its pages.
                    self.data.madvise(mmap.MADV_DONTNEED)


def from_bytes(
    element: ElementType,
    shape: tuple[int, ...],
    origin: object,
    read: Callable[[], Array],
    checksum: Callable[[], int] | None = None,
) -> Dense:
    """A constant whose bytes `read` gives: read now if it is small, else whenever it is needed."""

    def load() -> Array:
        return read().view(element.dtype).reshape(shape)

    if math.prod(shape) <= SMALL:
        return dense(load().copy(), element)
    return Stored(element, shape, origin, load, checksum or (lambda: checksum_of(read())))


def checksum_of(data: Array) -> int:
    """CRC-32C. The library holds the GIL over a mapping, so numpy takes the page faults first."""
    if len(data) >= WORTH_MAPPING:
        data[:: mmap.PAGESIZE].max()
    return int(google_crc32c.value(data))
