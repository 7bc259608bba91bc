"""Writing a module of `tfl` ops: the tables first, then the weights, one tensor at a time."""

import io
import struct
from typing import BinaryIO

import numpy as np

from tflower.errors import Error
from tflower.formats.tflite import metadata, notes
from tflower.formats.tflite.tables import ALIGNMENT, Payload, build_tables, byte_count
from tflower.ir import Array, Module
from tflower.ir.dense import SMALL, held_by

_LENGTH = struct.Struct("<I")
_FAR_OFFSET = struct.Struct("<Q")
_LARGEST_FLATBUFFER = 2**31 - 2
_LARGEST_PIECE = 1 << 26
_MOST_MADE_UP, _LEAST_GROWTH = 1 << 31, 64
_COLUMNS = 16


def write_tflite(module: Module, file: BinaryIO) -> None:
    """Buffers go outside the flatbuffer only if they must, or were there in the module's file."""
    outside = notes.note(module.attrs, notes.BUFFERS_OUTSIDE, bool, False)
    files = metadata.entries(module.attrs, notes.ASSOCIATED_FILES)
    head, payloads = build_tables(module, outside)
    _check_made_up(payloads)
    starts, end = _places(len(head), payloads, outside)
    if end > _LARGEST_FLATBUFFER and not outside:
        outside = True
        head, payloads = build_tables(module, outside)
        starts, end = _places(len(head), payloads, outside)
    for (_, field), start in zip(payloads, starts, strict=True):
        if outside:
            _FAR_OFFSET.pack_into(head, field, start)
        else:
            _LENGTH.pack_into(head, field, start - _LENGTH.size - field)
    file.write(head)
    written = len(head)
    for (data, _), start in zip(payloads, starts, strict=True):
        length = b"" if outside else _LENGTH.pack(byte_count(data))
        file.write(length.rjust(start - written, b"\0"))
        _write_in_pieces(data.array(), file)
        written = start + byte_count(data)
    if files:
        metadata.write_associated_files(files, file, end)


def size_of_tflite(module: Module) -> int:
    """That of the file, without working out any weights."""
    outside = notes.note(module.attrs, notes.BUFFERS_OUTSIDE, bool, False)
    head, payloads = build_tables(module, outside)
    _, end = _places(len(head), payloads, outside)
    appended = io.BytesIO()
    if files := metadata.entries(module.attrs, notes.ASSOCIATED_FILES):
        metadata.write_associated_files(files, appended, end)
    return end + appended.tell()


def _check_made_up(payloads: list[Payload]) -> None:
    """A few bytes of a model describe a splat, or a padded constant, of any size."""
    large = (data for data, _ in payloads if data.size > SMALL)
    size = sum(byte_count(data) for data in large if data.size > _LEAST_GROWTH * held_by([data]))
    if size > _MOST_MADE_UP:
        raise Error(f"its constants of repeated values take over {_MOST_MADE_UP:,} bytes")


def _places(end: int, payloads: list[Payload], outside: bool) -> tuple[list[int], int]:
    """Where the bytes of each start, and where the last end. In a vector, a length comes first."""
    starts = []
    for data, _ in payloads:
        start = end + (0 if outside else _LENGTH.size)
        starts.append(start + -start % ALIGNMENT)
        end = starts[-1] + byte_count(data)
    return starts, end


def _write_in_pieces(array: Array, file: BinaryIO) -> None:
    """So that a huge view, such as a transpose, is never copied whole."""
    if array.nbytes <= _LARGEST_PIECE:
        file.write(_contiguous(array).reshape(-1).view(np.uint8).data)
    elif len(array) == 1:
        _write_in_pieces(array[0], file)
    else:
        for half in np.array_split(array, 2):
            _write_in_pieces(half, file)


def _contiguous(array: Array) -> Array:
    """Transposed weights are copied a few columns at a time, which is kinder to the cache."""
    if array.ndim < 2 or abs(array.strides[-1]) <= array.itemsize:
        return np.ascontiguousarray(array)
    copy = np.empty(array.shape, array.dtype)
    for start in range(0, array.shape[-1], _COLUMNS):
        copy[..., start : start + _COLUMNS] = array[..., start : start + _COLUMNS]
    return copy
