"""Constants as the bytes of buffers, and back."""

import math
import struct
from collections.abc import Callable, Hashable
from itertools import accumulate, pairwise

import numpy as np

from tflower.errors import Error
from tflower.formats.mapped import MappedFile, checksum_of
from tflower.formats.tflite.flatbuffer import Place, corrupt
from tflower.ir import Array, Dense, ElementType, dense
from tflower.ir.dense import SMALL, Stored, derive
from tflower.ir.spilling import FEWEST_BYTES
from tflower.ir.types import NARROW_BITS, STRING, U8, bits_of

_WORD = 4
_MOST_REPEATED_TEXT = 1 << 26


class _InBuffer(Stored):
    """A large constant that can be written again as the bytes that it came from."""

    __slots__ = ("raw",)

    def __init__(
        self,
        element: ElementType,
        shape: tuple[int, ...],
        raw: Dense,
        decode: Callable[[Array], Array],
    ) -> None:
        super().__init__(element, shape, raw, lambda: decode(raw.array()), lambda: hash(raw))
        self.raw = raw


class _SameBytes:
    """Compares as a constant's bytes do, without holding a copy of them."""

    __slots__ = ("_constant", "_hash")

    def __init__(self, constant: Dense, data: bytes) -> None:
        self._constant = constant
        self._hash = hash(data)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameBytes) and (
            self._constant.array().tobytes() == other._constant.array().tobytes()
        )


def buffer_key(constant: Dense) -> Hashable:
    """Equal for constants that can share a buffer. Small ones can across shapes and types."""
    if constant.size > SMALL:
        return constant
    data = constant.array().tobytes()
    return data if len(data) < FEWEST_BYTES else _SameBytes(constant, data)


def bytes_at(file: MappedFile, place: Place) -> Dense:
    def read() -> Array:
        return file.read(*place)

    return Stored(U8, (place.size,), (file, place), read, lambda: checksum_of(read()))


def byte_count(element: ElementType, count: int) -> int:
    return -(-count * bits_of(element) // 8)


def decoded(raw: Dense, element: ElementType, shape: tuple[int, ...]) -> Dense:
    count = math.prod(shape)
    if element is STRING:
        return dense(np.array(_split_strings(raw.array().tobytes(), count), object).reshape(shape))
    if not element.is_number or raw.size < (needed := byte_count(element, count)):
        raise corrupt(f"a tensor of {element} {list(shape)} cannot have {raw.size:,} bytes")
    if raw.size > needed:  # LiteRT passes over the rest, such as padding.
        raw = derive(("first", needed), lambda data: data[:needed], [raw], U8, (needed,))

    def decode(data: Array) -> Array:
        values = _unpack(data, element)[:count] if element in NARROW_BITS else data
        return values.view(element.dtype).reshape(shape)

    if count <= SMALL:
        return dense(decode(raw.array()).copy(), element)
    return _InBuffer(element, shape, raw, decode)


def encoded(constant: Dense, storage: ElementType) -> Dense:
    """A constant whose elements, in order, are the buffer of a tensor of `storage`."""
    given = constant.element
    if given is not storage:  # Text gives quantized values in any integer type that is as wide.
        is_alike = given.is_integer and storage.is_integer
        if not (is_alike and given.dtype.itemsize == storage.dtype.itemsize):
            raise Error(f"a tensor of {storage} cannot hold a constant of {given}")
    elif isinstance(constant, _InBuffer):
        return constant.raw
    if storage is STRING:
        text = constant.splat()
        if text is not None and constant.size * (_WORD + len(text)) > _MOST_REPEATED_TEXT:
            raise Error(
                f"a constant of one repeated string takes over {_MOST_REPEATED_TEXT:,} bytes"
            )
        return dense(np.frombuffer(_join_strings(constant.array().ravel().tolist()), np.uint8))
    if storage in NARROW_BITS:
        shape = (byte_count(storage, constant.size),)
        return derive(("pack", storage), lambda x: _pack(x, storage), [constant], U8, shape)
    return constant


def _unpack(data: Array, element: ElementType) -> Array:
    """The first element is in the lowest bits. A signed shift right extends the sign."""
    bits = NARROW_BITS[element]
    to_top = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
    values: Array = (data[:, None] << to_top).view(element.dtype) >> (8 - bits)
    return values.ravel()


def _pack(values: Array, element: ElementType) -> Array:
    bits = NARROW_BITS[element]
    low = np.ascontiguousarray(values).ravel().view(np.uint8) & ((1 << bits) - 1)
    packed = np.zeros(byte_count(element, low.size), np.uint8)
    for index in range(8 // bits):
        part = low[index :: 8 // bits]
        packed[: part.size] |= part << (index * bits)
    return packed


def _split_strings(data: bytes, count: int) -> list[bytes]:
    """Their number, the offset of each and of the end, and then their bytes."""
    if not count:
        return []
    if len(data) >= _WORD * (count + 2):
        found, *offsets = struct.unpack_from(f"<{count + 2}I", data)
        if found == count and offsets == sorted(offsets) and offsets[-1] <= len(data):
            return [data[start:end] for start, end in pairwise(offsets)]
    raise corrupt(f"a tensor does not hold the {count:,} strings that its shape says")


def _join_strings(strings: list[bytes]) -> bytes:
    offsets = accumulate(map(len, strings), initial=_WORD * (len(strings) + 2))
    return struct.pack(f"<{len(strings) + 2}I", len(strings), *offsets) + b"".join(strings)
