"""Writing a module of `tfl` ops: the tables first, then the weights, one tensor at a time."""

import struct
from typing import BinaryIO

import numpy as np

from tflower.errors import Error
from tflower.formats.tflite.subgraphs import flatten
from tflower.formats.tflite.tables import build_tables
from tflower.ir import Array, Dense, Module

_ALIGNMENT = 16
_LENGTH = struct.Struct("<I")
_LARGEST_FILE = 2**31 - 1
_COLUMNS = 16


def write_tflite(module: Module, file: BinaryIO) -> None:
    head, payloads = build_tables(flatten(module))
    # A vector is its length and then its bytes, which are what has to be aligned.
    end, gaps = len(head), []
    for data, field in payloads:
        gaps.append(-(end + _LENGTH.size) % _ALIGNMENT)
        start = end + gaps[-1]
        end = start + _LENGTH.size + _byte_count(data)
        if end > _LARGEST_FILE:
            raise Error("the weights come to over 2 GB, which is not supported")
        _LENGTH.pack_into(head, field, start - field)
    file.write(head)
    for (data, _), gap in zip(payloads, gaps, strict=True):
        file.write(bytes(gap) + _LENGTH.pack(_byte_count(data)))
        file.write(_contiguous(data.array()).reshape(-1).view(np.uint8).data)


def _byte_count(data: Dense) -> int:
    return data.size * data.element.dtype.itemsize


def _contiguous(array: Array) -> Array:
    """Transposed weights are copied a few columns at a time, which is kinder to the cache."""
    if array.ndim < 2 or abs(array.strides[-1]) <= array.itemsize:
        return np.ascontiguousarray(array)
    copy = np.empty(array.shape, array.dtype)
    for start in range(0, array.shape[-1], _COLUMNS):
        copy[..., start : start + _COLUMNS] = array[..., start : start + _COLUMNS]
    return copy
