"""Checkpoints: an index, and data files that hold the tensors."""

from __future__ import annotations

import math
from itertools import accumulate, pairwise
from pathlib import Path

import google_crc32c
import numpy as np
from google.protobuf.message import DecodeError

from tflower.errors import Error, quote
from tflower.formats.files import MappedFile, from_bytes
from tflower.formats.tensorflow import protos
from tflower.formats.tensorflow.bundle_index import masked, read_index, slice_key
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensors import (
    check_byte_count,
    element_type,
    static_shape,
)
from tflower.formats.tensorflow.varint import read_varint
from tflower.ir import Array, Dense, InvalidOp, dense
from tflower.ir.dense import derive
from tflower.ir.types import STRING

_CHECKSUM_BYTES = 4


class Bundle:
    """A tensor's checksum is checked when its bytes are first read."""

    def __init__(self, prefix: Path) -> None:
        self._prefix = prefix
        self._index_name = f"{prefix.name}.index"
        self._index = read_index(prefix.with_name(self._index_name))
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
            raise Error(f"{self._index_name} has no readable entry {name}") from None

    def _shard(self, number: int) -> MappedFile:
        if number not in self._shards:
            name = f"{self._prefix.name}.data-{number:05}-of-{self._shard_count:05}"
            self._shards[number] = MappedFile(self._prefix.with_name(name))
        return self._shards[number]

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
            checked = checked or masked(google_crc32c.value(data)) == entry.crc32c
            if not checked:
                raise Error(f"{file.path.name} is corrupt: the checksum of {quote(key)} is wrong")
            return data

        return from_bytes(element, shape, (file, entry.offset), read, lambda: entry.crc32c)

    def _joined(self, key: str, entry: Message) -> Dense:
        """A tensor saved in parts, as partitioned variables and size-limited shards are."""
        element, shape = element_type(entry.dtype), static_shape(entry.shape)
        places, parts = [], []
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
            whole = np.zeros(shape, element.dtype)
            for place, array in zip(places, arrays, strict=True):
                whole[tuple(slice(*bounds) for bounds in place)] = array
            return whole

        return derive(("join", *places), join, parts, element, shape)


def _strings(data: bytes, shape: tuple[int, ...], checksum: int) -> Dense:
    """Their lengths, a checksum of those, and their bytes."""
    lengths, position = [], 0
    try:
        for _ in range(math.prod(shape)):
            length, position = read_varint(data, position)
            lengths.append(length)
    except IndexError:
        raise InvalidOp("its strings are cut short") from None
    ends = list(accumulate(lengths, initial=position + _CHECKSUM_BYTES))
    if ends[-1] != len(data):
        raise InvalidOp("its strings do not fill it")
    summed = np.array(lengths, np.uint64).astype("<u4").tobytes() + data[position:]
    if masked(google_crc32c.value(summed)) != checksum:
        raise InvalidOp("its checksum is wrong")
    strings = np.array([data[start:end] for start, end in pairwise(ends)], object)
    return dense(strings.reshape(shape), STRING)
