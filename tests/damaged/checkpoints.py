"""Writing a checkpoint's index, with checksums that are right."""

import google_crc32c

from tflower.formats.tensorflow.bundle_index import masked
from tflower.formats.tensorflow.varint import encode_varint

_MAGIC = bytes.fromhex("57fb808b247547db")
_ONE_RESTART_POINT = bytes(4) + (1).to_bytes(4, "little")


def checksum(data):
    return masked(google_crc32c.value(data))


def entry(key, value, shared=0):
    """`key` follows the `shared` bytes that it has in common with the one before."""
    return b"".join(map(encode_varint, (shared, len(key), len(value)))) + key + value


def block(entries):
    return b"".join(entries) + _ONE_RESTART_POINT


def index_with(data, compression=0, places=None):
    """An index with one block of data. `places` are the offsets and sizes that it claims."""

    def sealed(content, compression=0):
        content += bytes([compression])
        return content + checksum(content).to_bytes(4, "little")

    def handle(offset, size):
        return encode_varint(offset) + encode_varint(size)

    start = sealed(data, compression)
    listing = block(entry(b"\xff", handle(*place)) for place in places or [(0, len(data))])
    footer = handle(0, 0) + handle(len(start), len(listing))
    return start + sealed(listing) + footer.ljust(40, b"\0") + _MAGIC


def index_of(entries):
    return index_with(block(entry(*pair) for pair in sorted(entries.items())))
