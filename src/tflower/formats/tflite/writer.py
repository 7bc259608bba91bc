"""Writing a module of `tfl` ops: the tables first, then the weights, which are streamed."""

import io
import struct
from typing import BinaryIO

from tflower.dialects.tfl.dialect import BUFFERS_OUTSIDE
from tflower.errors import Error
from tflower.formats.streaming import streaming
from tflower.formats.tflite import metadata, notes
from tflower.formats.tflite.tables import ALIGNMENT, Payload, build_tables, byte_count
from tflower.ir import Module
from tflower.ir.dense import SMALL, held_by

_LENGTH = struct.Struct("<I")
_FAR_OFFSET = struct.Struct("<Q")
_LARGEST_FLATBUFFER = 2**31 - 2
_MOST_MADE_UP, _LEAST_GROWTH = 1 << 31, 64


def write_tflite(module: Module, file: BinaryIO) -> None:
    """Buffers go outside the flatbuffer only if they must, or were there in the module's file."""
    outside = notes.note(module.attrs, BUFFERS_OUTSIDE, bool, False)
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
    with streaming(file, end) as write_elements:
        file.write(head)
        written = len(head)
        for (data, _), start in zip(payloads, starts, strict=True):
            length = b"" if outside else _LENGTH.pack(byte_count(data))
            file.write(length.rjust(start - written, b"\0"))
            write_elements(data)
            written = start + byte_count(data)
    if files:
        metadata.write_associated_files(files, file, end)


def size_of_tflite(module: Module) -> int:
    """That of the file, without working out any weights."""
    outside = notes.note(module.attrs, BUFFERS_OUTSIDE, bool, False)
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
