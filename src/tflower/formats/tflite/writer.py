"""Writing a module of `tfl` ops: the tables first, then the weights, one tensor at a time."""

import struct
from typing import BinaryIO

import numpy as np

from tflower.errors import Error
from tflower.formats.tflite import metadata, notes
from tflower.formats.tflite.tables import ALIGNMENT, build_tables, byte_count
from tflower.ir import Array, Module

_LENGTH = struct.Struct("<I")
_FAR_OFFSET = struct.Struct("<Q")
_LARGEST_FILE = 2**31 - 1
_COLUMNS = 16


def write_tflite(module: Module, file: BinaryIO) -> None:
    outside = notes.note(module.attrs, notes.BUFFERS_OUTSIDE, bool, False)
    files = metadata.entries(module.attrs, notes.ASSOCIATED_FILES)
    head, payloads = build_tables(module, outside)
    # A vector is its length and then its bytes, which are what has to be aligned.
    end, leads = len(head), []
    for data, field in payloads:
        size = byte_count(data)
        start = end + (0 if outside else _LENGTH.size)
        gap = -start % ALIGNMENT
        if outside:
            _FAR_OFFSET.pack_into(head, field, start + gap)
        elif start + gap + size > _LARGEST_FILE:
            raise Error("the weights come to over 2 GB, which is not supported")
        else:
            _LENGTH.pack_into(head, field, end + gap - field)
        leads.append(bytes(gap) if outside else bytes(gap) + _LENGTH.pack(size))
        end = start + gap + size
    file.write(head)
    for (data, _), lead in zip(payloads, leads, strict=True):
        file.write(lead)
        file.write(_contiguous(data.array()).reshape(-1).view(np.uint8).data)
    if files:
        metadata.write_associated_files(files, file, end)


def _contiguous(array: Array) -> Array:
    """Transposed weights are copied a few columns at a time, which is kinder to the cache."""
    if array.ndim < 2 or abs(array.strides[-1]) <= array.itemsize:
        return np.ascontiguousarray(array)
    copy = np.empty(array.shape, array.dtype)
    for start in range(0, array.shape[-1], _COLUMNS):
        copy[..., start : start + _COLUMNS] = array[..., start : start + _COLUMNS]
    return copy
