"""Keeping arrays in a temporary file, once those in memory have used up their allowance.

A small constant is cheap to hold, but a model can have any number of them.
"""

from __future__ import annotations

import os
import threading
import weakref
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tflower.ir.reading import read_range

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

FEWEST_BYTES = 1 << 10
"""An array of fewer takes less room than the op that holds it."""
_ALLOWANCE = 16 << 20
_LARGEST_FILE = 1 << 28
_LARGEST_WRITE = 1 << 30
_ALIGNMENT = 16


class _File:
    """It has no name, and its room is freed with the last of its arrays."""

    def __init__(self) -> None:
        import tempfile  # Few conversions get here.

        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        self.descriptor = file.fileno()
        self.writer = os.getpid()
        self.size = 0

    def has_room(self) -> bool:
        """A forked process must not append where its parent does."""
        return self.size < _LARGEST_FILE and self.writer == os.getpid()


class Spilled(NamedTuple):
    file: _File
    offset: int
    nbytes: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def read(self) -> Array:
        data = read_range(self.file.descriptor, self.offset, self.nbytes)
        return data.view(self.dtype).reshape(self.shape)


class _Keeper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bytes_in_memory = 0
        self._in_memory: dict[int, tuple[weakref.ref[Array], int]] = {}
        self._freed: list[weakref.ref[Array]] = []
        self._file: weakref.ref[_File] | None = None

    def keep(self, array: Array) -> Array | Spilled:
        """The array itself, or its place in a file. Without room for a file, it stays."""
        # Views such as splats can claim far more bytes than they take.
        if not array.flags.c_contiguous or array.dtype.hasobject:
            return array
        with self._lock:
            while self._freed:
                self._bytes_in_memory -= self._in_memory.pop(id(self._freed.pop()))[1]
            is_too_much = self._bytes_in_memory + array.nbytes > _ALLOWANCE
            if is_too_much and (spilled := self._spill(array)):
                return spilled
            reference = weakref.ref(array, self._freed.append)
            self._in_memory[id(reference)] = reference, array.nbytes
            self._bytes_in_memory += array.nbytes
            return array

    def _spill(self, array: Array) -> Spilled | None:
        if array.nbytes > _LARGEST_WRITE or not hasattr(os, "pwrite"):
            return None
        try:
            file = self._file() if self._file else None
            if file is None or not file.has_room():
                file = _File()
                self._file = weakref.ref(file)
            data = array.reshape(-1).view(np.uint8).data
            if os.pwrite(file.descriptor, data, file.size) < array.nbytes:
                return None
        except OSError:
            return None
        offset = file.size
        file.size += array.nbytes + -array.nbytes % _ALIGNMENT
        return Spilled(file, offset, array.nbytes, array.dtype, array.shape)


keep = _Keeper().keep
