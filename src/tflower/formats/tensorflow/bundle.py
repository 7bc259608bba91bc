"""Checkpoints: an index, and data files that hold the tensors."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import google_crc32c
import numpy as np
from google.protobuf.message import DecodeError

from tflower.errors import Error, quote
from tflower.formats.containment import is_inside
from tflower.formats.mapped import MappedFile, checksum_of, from_bytes
from tflower.formats.tensorflow import protos
from tflower.formats.tensorflow.bundle_index import masked, read_index, slice_key
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensors import (
    check_byte_count,
    element_type,
    packed_strings,
    static_shape,
)
from tflower.ir import Array, Dense, InvalidOp
from tflower.ir.dense import derive
from tflower.ir.types import STRING

_CHECKSUM_BYTES = 4
_INDEX = "variables.index"


class Bundle:
    """A tensor's checksum is checked when its bytes are first read."""

    def __init__(self, graph_file: Path) -> None:
        self._graph_file = graph_file
        self._index = read_index(self._path(_INDEX))
        self._shards: dict[int, MappedFile] = {}
        header = self._parse(b"", protos.BundleHeaderProto)
        if header.endianness:
            raise Error("big-endian checkpoints are not supported")
        self._shard_count = header.num_shards

    def keys_ending_in(self, ending: str) -> list[str]:
        suffix = ending.encode()
        return [key.decode(errors="replace") for key in self._index if key.endswith(suffix)]

    def tensor(self, key: str) -> Dense:
        entry = self._parse(key.encode(), protos.BundleEntryProto)
        try:
            return self._joined(key, entry) if entry.slices else self._whole(key, entry)
        except InvalidOp as problem:
            raise Error(f"checkpoint entry {quote(key)}: {problem}") from None

    def _parse(self, key: bytes, message_type: Message) -> Message:
        try:
            return message_type.FromString(self._index[key])
        except (KeyError, DecodeError):
            name = quote(key.decode(errors="replace"))
            raise Error(f"{_INDEX} has no readable entry {name}") from None

    def _shard(self, number: int) -> MappedFile:
        if number not in self._shards:
            name = f"variables.data-{number:05}-of-{self._shard_count:05}"
            self._shards[number] = MappedFile(self._path(name))
        return self._shards[number]

    def _path(self, name: str) -> Path:
        path = self._graph_file.parent / "variables" / name
        if not is_inside(path, self._graph_file):
            raise Error(f"{name} is linked from outside the model's folder; copy it there")
        if path.exists() and not path.is_file():
            raise Error(f"{name} is not a regular file")
        return path

    def _whole(self, key: str, entry: Message) -> Dense:
        element, shape = element_type(entry.dtype), static_shape(entry.shape)
        if element is not STRING:
            check_byte_count(element, shape, entry.size)
        file = self._shard(entry.shard_id)
        file.check(entry.offset, entry.size)
        if element is STRING:
            return _strings(file.read(entry.offset, entry.size).tobytes(), shape, entry.crc32c)
        checked = False

        def read() -> Array:
            nonlocal checked
            data = file.read(entry.offset, entry.size)
            checked = checked or masked(checksum_of(data)) == entry.crc32c
            if not checked:
                raise Error(f"{file.path.name} is corrupt: the checksum of {quote(key)} is wrong")
            return data

        return from_bytes(element, shape, (file, entry.offset), read, lambda: entry.crc32c)

    def _joined(self, key: str, entry: Message) -> Dense:
        """A tensor saved in parts, as partitioned variables and size-limited shards are."""
        element, shape = element_type(entry.dtype), static_shape(entry.shape)
        places, parts = [], []
        if len({part.SerializeToString() for part in entry.slices}) < len(entry.slices):
            raise InvalidOp("its parts overlap")
        for part in entry.slices:
            extents = [(e.start, e.length if e.HasField("length") else -1) for e in part.extent]
            stored = self._parse(slice_key(key.encode(), extents), protos.BundleEntryProto)
            parts.append(self._whole(key, stored))
            places.append(tuple((start, None if n < 0 else start + n) for start, n in extents))
            fits = len(extents) == len(shape) and parts[-1].shape == tuple(
                len(range(size)[slice(*place)])
                for size, place in zip(shape, places[-1], strict=True)
            )
            if not fits or parts[-1].element is not element:
                raise InvalidOp("one of its parts does not fit")
        if sum(part.size for part in parts) != math.prod(shape):
            raise InvalidOp("its parts do not make up the whole")

        def join(*arrays: Array) -> Array:
            whole, is_set = np.zeros(shape, element.dtype), np.zeros(shape, bool)
            for place, array in zip(places, arrays, strict=True):
                index: tuple[Any, ...] = (*(slice(*bounds) for bounds in place), ...)
                whole[index], is_set[index] = array, True
            if not is_set.all():
                raise Error(f"checkpoint entry {quote(key)}: its parts overlap")
            return whole

        return derive(("join", *places), join, parts, element, shape)


def _strings(data: bytes, shape: tuple[int, ...], checksum: int) -> Dense:
    """A checksum of their lengths follows those. The entry's own takes each length as 4 bytes."""
    strings = packed_strings(data, shape, _CHECKSUM_BYTES)
    lengths = np.array([len(string) for string in strings.array().ravel()], np.uint64)
    rest = data[-_CHECKSUM_BYTES - int(lengths.sum()) :]
    if masked(google_crc32c.value(lengths.astype("<u4").tobytes() + rest)) != checksum:
        raise InvalidOp("its checksum is wrong")
    return strings
