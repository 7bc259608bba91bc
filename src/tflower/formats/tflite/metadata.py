"""What a file says beside its graph: named buffers, and a zip of files that may follow it."""

import io
import struct
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

from tflower.errors import Error
from tflower.formats.mapped import MappedFile
from tflower.formats.tflite import notes
from tflower.formats.tflite.flatbuffer import corrupt
from tflower.ir.attributes import Dictionary

RUNTIME_VERSION = "min_runtime_version"
CONTROL_DEPENDENCIES = "model_control_dependencies"
BUFFER_LOCATION = "buffer_location"
"""Tells LiteRT's tools that the flatbuffer alone is not the whole model."""
_MEMORY_PLAN = "OfflineMemoryAllocation"

_ZIP_END = b"PK\x05\x06"
_ZIP_END_SIZE = 22
_LONGEST_COMMENT = 0xFFFF
_LARGEST_EXPANSION = 1 << 28


def entry(name: str, data: bytes) -> Dictionary:
    return Dictionary({"name": name, "data": data})


def entries(attrs: Mapping[str, Any], name: str) -> list[tuple[str, bytes]]:
    return [
        (notes.note(given, "name", str, ""), notes.note(given, "data", bytes, b""))
        for given in notes.listed(attrs, name, Mapping)
    ]


def order_checksum(subgraphs: Iterable[Iterable[tuple[str, str]]]) -> int:
    """Of each operator's builtin and the name of its first result."""
    return zlib.crc32(ascii([list(operators) for operators in subgraphs]).encode())


def still_true(
    attrs: Mapping[str, Any], versions: Iterable[tuple[str, int]], order: int
) -> list[tuple[str, bytes]]:
    """The module's metadata, without what does not hold of a file with these operators.

    A memory plan never does, because the tensors are numbered anew. Without it, and without
    control dependencies, the runtime works out its own.
    """
    stale = {_MEMORY_PLAN}
    recorded = notes.section(attrs, notes.OPERATOR_VERSIONS)
    if any(version > notes.note(recorded, code, int, 0) for code, version in versions):
        stale.add(RUNTIME_VERSION)
    if attrs.get(notes.OPERATOR_ORDER) != order:
        stale.add(CONTROL_DEPENDENCIES)
    return [(name, data) for name, data in entries(attrs, notes.METADATA) if name not in stale]


def read_associated_files(file: MappedFile) -> tuple[Dictionary, ...]:
    length = min(file.size, _ZIP_END_SIZE + _LONGEST_COMMENT)
    tail = file.read(file.size - length, length).tobytes()
    end = tail[tail.rfind(_ZIP_END) :]
    if len(end) < _ZIP_END_SIZE or struct.unpack_from("<H", end, 20)[0] != len(end[_ZIP_END_SIZE:]):
        return ()
    import zipfile  # Slow to import, and seldom needed.

    from tflower.formats.zips import open_member

    try:
        with zipfile.ZipFile(file.path) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > file.size + _LARGEST_EXPANSION:
                problem = f"would add over {_LARGEST_EXPANSION:,} bytes to it"
                raise Error(f"unpacked, the files that are packed with the model {problem}")
            # One byte more, so that even an empty member's checksum is compared.
            return tuple(
                entry(member.filename, open_member(archive, member).read(member.file_size + 1))
                for member in members
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise corrupt("the files that are packed with the model cannot be unpacked") from None


class _Appended(io.BytesIO):
    """Counts positions from the start of the model, as the offsets in its zip must."""

    start = 0

    def tell(self) -> int:
        return self.start + super().tell()

    def seek(self, position: int, whence: int = io.SEEK_SET, /) -> int:
        return self.start + super().seek(position - self.start, whence)


def write_associated_files(files: list[tuple[str, bytes]], file: BinaryIO, start: int) -> None:
    """They are not compressed, because the libraries that use them map them."""
    import zipfile

    packed = _Appended()
    packed.start = start
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files:
            archive.writestr(zipfile.ZipInfo(name), data)
    file.write(packed.getbuffer())
