"""The variable-length integers of protocol buffers and checkpoint indexes."""

from typing import Any

_MOST_BITS = 70


def read_varint(data: Any, position: int) -> tuple[int, int]:
    """The number, and the position after it. Raises IndexError if the data holds none."""
    if (byte := data[position]) < 0x80:
        return byte, position + 1
    number = 0
    for shift in range(0, _MOST_BITS, 7):
        byte = data[position]
        position += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number, position
    raise IndexError("a number is too long")


def encode_varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])
