"""Reading a range of an open file."""

from __future__ import annotations

import mmap
import os

import numpy as np

WORTH_MAPPING = 1 << 18


def read_range(descriptor: int, offset: int, size: int) -> np.typing.NDArray[np.uint8]:
    """The bytes, read-only. A large range is mapped alone, and unmapped with its last view."""
    if not size:
        return np.frombuffer(b"", np.uint8)
    if size < WORTH_MAPPING and hasattr(os, "pread"):
        # Threads and forks share the file's position, so that is not used.
        return np.frombuffer(os.pread(descriptor, size, offset), np.uint8)
    lead = offset % mmap.ALLOCATIONGRANULARITY
    pages = mmap.mmap(descriptor, lead + size, access=mmap.ACCESS_READ, offset=offset - lead)
    return np.frombuffer(pages, np.uint8, size, lead)
