"""The index of a checkpoint: a sorted table of keys and values, in LevelDB's file format."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import google_crc32c

from tflower.errors import Error
from tflower.formats.tensorflow.varint import read_varint

_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_FOOTER_SIZE = 48
_MOST_KEY_EXPANSION = 64
"""TensorFlow writes every 16th key in full."""


def masked(checksum: int) -> int:
    """A CRC-32C as it is stored."""
    return (((checksum >> 15) | (checksum << 17)) + 0xA282EAD8) & 0xFFFFFFFF


def read_index(path: Path) -> dict[bytes, bytes]:
    data = path.read_bytes()
    if len(data) < _FOOTER_SIZE or not data.endswith(_MAGIC):
        raise Error(f"{path.name} is truncated, or is not a checkpoint index")
    try:
        footer = data[-_FOOTER_SIZE:]
        after_unused_handle = read_varint(footer, read_varint(footer, 0)[1])[1]
        listing = _block(data, *_place(footer[after_unused_handle:]))
        places = [_place(handle) for _, handle in _entries(listing)]
        if any(start < end for (_, end), (start, _) in pairwise(places)):
            raise ValueError("its blocks overlap")
        return dict(entry for place in places for entry in _entries(_block(data, *place)))
    except (IndexError, ValueError) as problem:
        raise Error(f"{path.name} is corrupt: {problem}") from None


def _place(handle: bytes) -> tuple[int, int]:
    offset, position = read_varint(handle, 0)
    return offset, offset + read_varint(handle, position)[0]


def _block(data: bytes, offset: int, end: int) -> bytes:
    if end >= len(data):
        raise ValueError("a block lies outside the file")
    stored = int.from_bytes(data[end + 1 : end + 5], "little")
    if masked(google_crc32c.value(data[offset : end + 1])) != stored:
        raise ValueError("a checksum does not match")
    if data[end]:
        raise ValueError("it is compressed, which TensorFlow never does")
    return data[offset:end]


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key is stored as the length that it shares with the one before, and the rest."""
    restart_points = int.from_bytes(block[-4:], "little")
    end = len(block) - 4 * (restart_points + 1)
    key, position, allowance = b"", 0, _MOST_KEY_EXPANSION * len(block)
    while position < end:
        shared, position = read_varint(block, position)
        own, position = read_varint(block, position)
        value_size, position = read_varint(block, position)
        key = key[:shared] + block[position : position + own]
        position += own + value_size
        allowance -= len(key)
        if position > end:
            raise ValueError("an entry lies outside its block")
        if allowance < 0:
            raise ValueError(f"its keys expand over {_MOST_KEY_EXPANSION} times")
        yield key, block[position - value_size : position]


def slice_key(name: bytes, extents: Sequence[tuple[int, int]]) -> bytes:
    """The key of a part of a tensor. An extent is a start and a length, -1 for the whole axis."""
    escaped = b"".join({0: b"\x00\xff", 0xFF: b"\xff\x00"}.get(b, bytes([b])) for b in name)
    rank = bytes([1, len(extents)]) if extents else b"\x00"
    numbers = b"".join(_ordered_signed(number) for extent in extents for number in extent)
    return b"\x00" + escaped + b"\x00\x01" + rank + numbers


def _ordered_signed(number: int) -> bytes:
    """Two's complement in as few bytes as leave room for their count, in unary, at the front."""
    length = (~number if number < 0 else number).bit_length() // 7 + 1
    count = ((1 << length) - 1) << (7 * length)
    return ((number & ((1 << 8 * length) - 1)) ^ count).to_bytes(length, "big")
